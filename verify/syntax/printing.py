"""A tree as LaTeX, with every scope in brackets, so that it reads back as the same tree."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, assert_never

from verify.syntax.lexicon import EITHER_SIGN, EXTREME_VALUES, SPAN
from verify.syntax.tree import (
    Add,
    AllOf,
    AnyOf,
    Applied,
    Apply,
    Bars,
    Between,
    Call,
    Cases,
    Column,
    Derivative,
    Differential,
    Dots,
    Evaluated,
    Expectation,
    Fraction,
    Held,
    Index,
    Indicator,
    Infinity,
    Integral,
    Joint,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Row,
    Run,
    Set,
    Sign,
    Symbol,
    Transpose,
    Unparsed,
    Upper,
    once_a_node,
)

_SEPARATORS = {",": ", ", ";": "; ", "|": r" \mid ", "‖": r" \parallel "}
_OPEN_ENDED = Over | Integral | Derivative | Differential | Evaluated | Applied
_LOOSE = Add | Negate | _OPEN_ENDED
_WRAPPED = {
    "sqrt": r"\sqrt{{{0}}}",
    "root": r"\sqrt[{1}]{{{0}}}",
    "binom": r"\binom{{{0}}}{{{1}}}",
    "factorial": "({0})!",
    "inner": r"\langle {0}, {1} \rangle",
    "mod": r"(({0}) \bmod ({1}))",
    SPAN: "{0}:{1}",
    "cap": r"({0} \cap {1})",
    "cup": r"({0} \cup {1})",
    "setminus": r"({0} \setminus {1})",
    "neg": r"(\neg {0})",
    **{name: rf"{letter}_{{{{\{end}}}}}({{0}})" for (letter, end), name in EXTREME_VALUES.items()},
    "big O": "O({0})",
    "little o": "o({0})",
    "higher terms": r"\dots",
    "floor": r"\lfloor {0} \rfloor",
    "ceil": r"\lceil {0} \rceil",
    "logbase": r"\log_{{{1}}}({0})",
}


@once_a_node
def latex(node: Node) -> str:
    match node:
        case Symbol():
            return _symbol(node) if node.indices else node.name
        case Number(digits):
            return digits
        case Infinity():
            return r"\infty"
        case Dots():
            return r"\dots"
        case Unparsed():
            return "?"
        case Upper(index):
            return latex(index)
        case Call():
            return latex(node.function) + _arguments(node)
        case Apply(function, arguments):
            if function in _WRAPPED:
                return _WRAPPED[function].format(*map(latex, arguments))
            return f"\\{function}({_listed(arguments)})"
        case Add(terms):
            first, *rest = (_wrapped(term, Add | _OPEN_ENDED) for term in terms)
            return first + "".join(
                f" - {text[1:]}"
                if isinstance(term, Negate)
                else f" {text}"
                if text.split(" ")[0] in EITHER_SIGN
                else f" + {text}"
                for term, text in zip(terms[1:], rest, strict=True)
            )
        case Negate(operand):
            return "-" + _wrapped(operand, _LOOSE)
        case Product(factors, joints):
            first, *rest = (_wrapped(factor, Product | _LOOSE) for factor in factors)
            return first + "".join(
                joint.latex + (f"({text})" if joint is Joint.NONE and text[0].isdigit() else text)
                for joint, text in zip(joints, rest, strict=True)
            )
        case Fraction(top, bottom):
            return rf"\frac{{{latex(top)}}}{{{latex(bottom)}}}"
        case Power(base, exponent):
            above = latex(exponent)
            above = f"{{{above}}}" if above in ("T", "*") or above[0] in "([" else above
            return f"{_base(base)}^{{{above}}}"
        case Transpose(base, plain):
            return _base(base) + ("^T" if plain else r"^{\top}")
        case Index(base, indices):
            return f"({latex(base)})_{{{_listed(indices, ',')}}}"
        case Bars(inside):
            text = f"{{{latex(inside)}}}" if isinstance(inside, Bars) else latex(inside)
            return rf"\lvert {text} \rvert"
        case Norm(inside, order):
            return rf"\lVert {latex(inside)} \rVert" + (f"_{{{order}}}" if order else "")
        case Over(operator, body, limits, upper):
            return f"\\{operator}{_limits(limits, upper)} {_wrapped(body, Add | Negate)}"
        case Integral(body, variable, low, high):
            ends = _limits([low] if low else [], high)
            return rf"\int{ends} {_wrapped(body, _LOOSE)} \,\mathrm{{d}}{latex(variable)}"
        case Expectation(moment, body, laws, given):
            below = f"_{{{_listed(laws)}}}" if laws else ""
            conditions = rf" \mid {_listed(given)}" if given else ""
            return f"{moment.value}{below}[{latex(body)}{conditions}]"
        case Derivative():
            return _derivative(node)
        case Differential(body):
            return rf"\mathrm{{d}}({latex(body)})"
        case Held(body):
            return rf"\operatorname{{sg}}({latex(body)})"
        case Applied(body, calls):
            return f"({latex(body)}){_arguments(calls[0])}"
        case Evaluated(body, settings):
            return rf"({latex(body)})\big|_{{{_listed(settings)}}}"
        case Between(body, low, high, variable):
            name = f"{latex(variable)} = " if variable else ""
            return f"[{latex(body)}]_{{{name}{latex(low)}}}^{{{latex(high)}}}"
        case Relation(signs, operands):
            pairs = zip(signs, operands[1:], strict=True)
            return latex(operands[0]) + "".join(f" {sign} {latex(side)}" for sign, side in pairs)
        case AllOf(conditions):
            return _listed(conditions)
        case AnyOf(conditions):
            return _listed(conditions, r" \lor ")
        case Indicator(condition):
            return rf"\mathbb{{1}}[{latex(condition)}]"
        case Cases(values, conditions):
            tests = [latex(test) if test else r"\text{otherwise}" for test in conditions]
            rows = [f"{latex(value)} & {test}" for value, test in zip(values, tests, strict=True)]
            return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"
        case Row():
            return f"({_listed(_entries(node))})"
        case Column():
            rows = [_listed(_entries(row), " & ") for row in _entries(node)]
            return r"\begin{bmatrix} " + r" \\ ".join(rows) + r" \end{bmatrix}"
        case Run():
            return _listed(_entries(Row((node,))))
        case Set(members):
            return rf"\{{{_listed(members)}\}}"
    assert_never(node)


def _listed(nodes: Iterable[Node], separator: str = ", ") -> str:
    return separator.join(map(latex, nodes))


def _wrapped(node: Node, kinds: Any) -> str:
    return f"({latex(node)})" if isinstance(node, kinds) else latex(node)


def _arguments(call: Call) -> str:
    marks = ["", *(_SEPARATORS[mark] for mark in call.separators)]
    inside = "".join(mark + latex(part) for mark, part in zip(marks, call.arguments, strict=False))
    return f"[{inside}]" if call.square else f"({inside})"


def _entries(node: Node) -> list[Node]:
    """The entries of a row or column, with each run as its first, an ellipsis and its last."""
    if not isinstance(node, Row | Column):
        return [node]
    found: list[Node] = []
    for entry in node.entries:
        if isinstance(entry, Run):
            found += [_instance(entry, entry.first), Dots(), _instance(entry, entry.last)]
        else:
            found.append(entry)
    return found


def _instance(run: Run, value: Node) -> Node:
    return run.entry.rewritten(lambda node: value if node == run.counter else None)


def _symbol(node: Symbol) -> str:
    upper = [latex(index) for index in node.indices if isinstance(index, Upper)]
    lower = [latex(index) for index in node.indices[len(upper) :]]
    short = all(re.fullmatch(r"[A-Za-z]", part) for part in lower)
    below = ("" if short else ",").join(lower)
    if len(lower) == 1 and isinstance(node.indices[-1], Product):
        below += ","
    name = f"{{{node.name}}}" if upper and "^" in node.name else node.name
    above = f"^{{({','.join(upper)})}}" if upper else ""
    return name + above + (f"_{below}" if len(below) == 1 else f"_{{{below}}}" if below else "")


def _base(node: Node) -> str:
    text = latex(node)
    if isinstance(node, Symbol):
        return f"{{{text}}}" if "^" in text else text
    return text if isinstance(node, Number | Call | Bars | Norm | Row) else f"({text})"


def _limits(lower: Iterable[Node], upper: Node | None) -> str:
    below = _listed(lower)
    return (f"_{{{below}}}" if below else "") + (f"^{{{latex(upper)}}}" if upper else "")


def _derivative(node: Derivative) -> str:
    sign, order = node.sign.value, f"^{node.order}" if node.order > 1 else ""
    body = latex(node.body) if isinstance(node.body, Symbol | Call) else f"({latex(node.body)})"
    if node.sign is Sign.NABLA:
        return f"{sign}{_limits(node.variables[:1], None)}{order} {body}"
    below = [
        f"{sign} {latex(v)}" if isinstance(v, Symbol | Call | Transpose) else f"{sign} ({latex(v)})"
        for v in node.variables
    ]
    return rf"\frac{{{sign}{order} {body}}}{{{' '.join(below)}}}"
