"""What each of TeX's defining commands defines."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from verify.problems import Unreadable
from verify.syntax.macro_stream import Stream, texts
from verify.syntax.tokens import Token

Texts = tuple[str, ...]

NO_VALUE, TRUE, FALSE = r"\NoValue", r"\BooleanTrue", r"\BooleanFalse"


@dataclass(frozen=True)
class Required:
    pass


@dataclass(frozen=True)
class Bracketed:
    default: Texts = (NO_VALUE,)
    opener: str = "["
    closer: str = "]"


@dataclass(frozen=True)
class Flag:
    text: str = "*"


@dataclass(frozen=True)
class Delimited:
    delimiter: Texts


Parameter = Required | Bracketed | Flag | Delimited


@dataclass(frozen=True)
class Macro:
    body: Texts
    parameters: tuple[Parameter, ...] = ()
    prefix: Texts = ()  # what must follow its name, as the bracket of \def\f(#1)
    is_primitive: bool = False  # \let gave it a built-in meaning, which nothing later changes
    is_sized: bool = False  # it may be given a size, as in \norm[\big]{x}
    fault: str = ""  # why it cannot be used


Definitions = dict[str, Macro]


def _name(stream: Stream) -> str:
    stream.skip("*")
    return "".join(texts(stream.argument()))


def _counted(stream: Stream) -> tuple[Parameter, ...]:
    """The parameters that `[2][default]` declares."""
    at = stream.last.start
    digits = "".join(texts(stream.optional() or [])) or "0"
    if digits not in tuple("0123456789"):
        raise Unreadable("a macro takes from 0 to 9 arguments", at)
    parameters: list[Parameter] = [Required() for _ in range(int(digits))]
    if (default := stream.optional()) is not None:
        parameters[:1] = [Bracketed(texts(default))]
    return tuple(parameters)


def _command(stream: Stream) -> Definitions:
    name, parameters = _name(stream), _counted(stream)
    return {name: Macro(texts(stream.argument()), parameters)}


def _plain(stream: Stream) -> Definitions:
    name, parts = _name(stream), [list[str]()]
    while stream and stream.peek() != "{":
        if stream.skip("#"):
            stream.take()
            parts.append([])
        else:
            parts[-1].append(stream.take().token.text)
    parameters = tuple(Delimited(tuple(part)) if part else Required() for part in parts[1:])
    return {name: Macro(texts(stream.argument()), parameters, tuple(parts[0]))}


def _let(stream: Stream) -> Definitions:
    name = _name(stream)
    stream.skip("=")
    return {name: Macro((_name(stream),), is_primitive=True)}


def _operator(stream: Stream) -> Definitions:
    return {_name(stream): Macro((r"\operatorname", "{", *texts(stream.argument()), "}"))}


def _pair(stream: Stream) -> Definitions:
    name, left, right = _name(stream), texts(stream.argument()), texts(stream.argument())
    return {name: Macro((*left, "#", "1", *right), (Required(),), is_sized=True)}


def _pair_with_body(stream: Stream) -> Definitions:
    name, parameters = _name(stream), _counted(stream)
    left, right, body = (texts(stream.argument()) for _ in range(3))
    return {name: Macro((*left, *body, *right), parameters, is_sized=True)}


def _ends(name: str, opening: Macro, closing: Texts) -> Definitions:
    """An environment is two macros, named as their tokens are spelled."""
    return {rf"\begin{{{name}}}": opening, rf"\end{{{name}}}": Macro(closing)}


def _environment(stream: Stream) -> Definitions:
    name, parameters = _name(stream), _counted(stream)
    return _ends(name, Macro(texts(stream.argument()), parameters), texts(stream.argument()))


def _around(body: Texts, inside: Texts) -> tuple[Texts, Texts]:
    at = next((i for i in range(len(body)) if body[i : i + len(inside)] == inside), len(body))
    return body[:at], body[at + len(inside) :]


def _environ(stream: Stream) -> Definitions:
    name, parameters = _name(stream), _counted(stream)
    before, after = _around(texts(stream.argument()), (r"\BODY",))
    return _ends(name, Macro(before, parameters), after)


def _specified(specification: Texts, body: Texts) -> Macro:
    """A macro whose arguments are given in the letters of xparse."""
    stream, parameters = Stream([Token(text, 0, 0) for text in specification]), list[Parameter]()
    while stream:
        letter = stream.take().token.text
        if letter == "m":
            parameters.append(Required())
        elif letter in ("s", "t"):
            parameters.append(Flag("*" if letter == "s" else stream.take().token.text))
        elif letter in tuple("oOgGdDrR"):
            pair = {"o": ("[", "]"), "g": ("{", "}")}.get(letter.lower())
            opener, closer = pair or texts([stream.take(), stream.take()])
            default = texts(stream.argument()) if letter.isupper() else (NO_VALUE,)
            parameters.append(Bracketed(default, opener, closer))
        elif letter not in ("+", "!"):
            return Macro(body, fault=f"has an argument of type `{letter}`, which is not read")
    return Macro(body, tuple(parameters))


def _document_command(stream: Stream) -> Definitions:
    return {_name(stream): _specified(texts(stream.argument()), texts(stream.argument()))}


def _document_environment(stream: Stream) -> Definitions:
    name = _name(stream)
    specification, opening, closing = (texts(stream.argument()) for _ in range(3))
    if specification[-1:] != ("b",):
        return _ends(name, _specified(specification, opening), closing)
    number = len(_specified(specification[:-1], ()).parameters) + 1
    before, after = _around(opening, ("#", str(number)))
    return _ends(name, _specified(specification[:-1], before), after + closing)


@dataclass(frozen=True)
class Definer:
    read: Callable[[Stream], Definitions]
    groups: int  # the arguments that follow the name, not counting optional ones


_VERBS = ("New", "Renew", "Provide", "Declare")
PLAIN_DEFINERS = (r"\def", r"\gdef", r"\edef", r"\xdef")
DEFINERS = {
    **dict.fromkeys(PLAIN_DEFINERS, Definer(_plain, 1)),
    **dict.fromkeys((r"\let", r"\LetLtxMacro"), Definer(_let, 1)),
    **{rf"\{verb}CommandCopy": Definer(_let, 1) for verb in _VERBS},
    **{rf"\{verb}command": Definer(_command, 1) for verb in ("new", "renew", "provide")},
    **dict.fromkeys((r"\DeclareRobustCommand", r"\newrobustcmd"), Definer(_command, 1)),
    **{rf"\{verb}environment": Definer(_environment, 2) for verb in ("new", "renew")},
    **dict.fromkeys((r"\NewEnviron", r"\RenewEnviron"), Definer(_environ, 1)),
    **{rf"\{verb}DocumentCommand": Definer(_document_command, 2) for verb in _VERBS},
    **{rf"\{verb}ExpandableDocumentCommand": Definer(_document_command, 2) for verb in _VERBS},
    **{rf"\{verb}DocumentEnvironment": Definer(_document_environment, 3) for verb in _VERBS},
    r"\DeclareMathOperator": Definer(_operator, 1),
    r"\DeclarePairedDelimiter": Definer(_pair, 2),
    r"\DeclarePairedDelimiterX": Definer(_pair_with_body, 3),
}
