"""Find the formulas of files that a test holds as text."""

from verify.context.entries import contents_of
from verify.source.files import load
from verify.source.passages import find_passages
from verify.syntax.tokens import spelled


def found(folder, text, name="note.md", others=None):
    for path, content in {name: text, **(others or {})}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content, encoding="utf-8")
    return find_passages(load(str(folder / name)))


def faults(document):
    problems = [problem.message for problem in contents_of(document).problems]
    return problems + [message for _, message in document.source.problems]


def equations(document):
    """Each formula with an `=`, as the reader gets it. Nothing may be left unread."""
    assert faults(document) == []
    formulas = (spelled(tokens) for tokens in contents_of(document).formulas.values())
    return [formula.replace("&", "") for formula in formulas if "=" in formula]
