"""A tree as LaTeX, with every scope in brackets, so that it reads back as the same tree."""

from __future__ import annotations

import re

from verify.notation.syntax.tree import Node

_JOINTS = {" ": " ", ".": r" \cdot ", "*": r" \times ", "o": r" \odot "}
_SEPARATORS = {",": ", ", ";": "; ", "|": r" \mid ", "‖": r" \parallel "}
_OPEN_ENDED = ("over", "integral", "derivative", "differential", "at")
_LOOSE = ("add", "negate", *_OPEN_ENDED)
_WRAPPED = {
    "sqrt": r"\sqrt{{{0}}}",
    "root": r"\sqrt[{1}]{{{0}}}",
    "binom": r"\binom{{{0}}}{{{1}}}",
    "factorial": "({0})!",
    "inner": r"\langle {0}, {1} \rangle",
    "floor": r"\lfloor {0} \rfloor",
    "ceil": r"\lceil {0} \rceil",
    "logbase": r"\log_{{{1}}}({0})",
}


def latex(node: Node) -> str:
    parts = [latex(child) for child in node.children]

    def wrapped(position: int, *kinds: str) -> str:
        return f"({parts[position]})" if node[position].kind in kinds else parts[position]

    match node.kind:
        case "none":
            return ""
        case "number":
            return node.text
        case "dots":
            return r"\dots"
        case "symbol":
            return _symbol(node, parts)
        case "upper":
            return parts[0]
        case "call":
            marks = ["", *(_SEPARATORS[mark] for mark in node.text[1:])]
            inside = "".join(mark + part for mark, part in zip(marks, parts[1:], strict=False))
            return f"{parts[0]}[{inside}]" if node.text[0] == "[" else f"{parts[0]}({inside})"
        case "apply":
            if node.text in _WRAPPED:
                return _WRAPPED[node.text].format(*parts)
            return f"\\{node.text}({', '.join(parts)})"
        case "add":
            terms = [wrapped(i, "add", *_OPEN_ENDED) for i in range(len(parts))]
            rest = zip(node.children[1:], terms[1:], strict=True)
            return terms[0] + "".join(
                f" - {term[1:]}" if child.kind == "negate" else f" + {term}" for child, term in rest
            )
        case "negate":
            return "-" + wrapped(0, *_LOOSE)
        case "product":
            text = wrapped(0, "product", *_LOOSE)
            for i, mark in enumerate(node.text, 1):
                factor = wrapped(i, "product", *_LOOSE)
                text += _JOINTS[mark] + (
                    f"({factor})" if mark == " " and factor[0].isdigit() else factor
                )
            return text
        case "fraction":
            return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
        case "power":
            exponent = (
                f"{{{parts[1]}}}" if parts[1] in ("T", "*") or parts[1][0] in "([" else parts[1]
            )
            return f"{_base(node[0], parts[0])}^{{{exponent}}}"
        case "transpose":
            return _base(node[0], parts[0]) + ("^T" if node.text else r"^{\top}")
        case "index":
            return f"({parts[0]})_{{{','.join(parts[1:])},}}".replace(",}", "}")
        case "bars":
            return rf"\lvert {{{parts[0]}}} \rvert" if node[0].kind == "bars" else _bars(parts[0])
        case "norm":
            return rf"\lVert {parts[0]} \rVert" + (f"_{{{node.text}}}" if node.text else "")
        case "over":
            return f"{node.text}{_limits(parts[1], parts[2])} {wrapped(0, 'add', 'negate')}"
        case "integral":
            return (
                rf"\int{_limits(parts[2], parts[3])} {wrapped(0, *_LOOSE)} \,\mathrm{{d}}{parts[1]}"
            )
        case "expectation":
            name = r"\mathbb{E}" if node.text == "E" else r"\operatorname{Var}"
            return f"{name}_{{{parts[1]}}}[{parts[0]}]"
        case "derivative":
            return _derivative(node, parts)
        case "differential":
            return rf"\mathrm{{d}}({parts[0]})"
        case "at" if node.text:
            return f"({parts[0]}){parts[1].removeprefix(latex(node[1][0]))}"
        case "at":
            return rf"({parts[0]})\big|_{{{parts[1]}}}"
        case "relation":
            marks = ["", *(f" {relation} " for relation in node.text.split())]
            return "".join(mark + part for mark, part in zip(marks, parts, strict=True))
        case "all":
            return ", ".join(parts)
        case "any":
            return r" \lor ".join(parts)
        case "indicator":
            return rf"\mathbb{{1}}[{parts[0]}]"
        case "cases":
            pairs = zip(parts[::2], parts[1::2], strict=True)
            rows = [
                value + " & " + (condition or r"\text{otherwise}") for value, condition in pairs
            ]
            return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"
        case "row":
            return f"({', '.join(map(latex, _entries(node)))})"
        case "column":
            rows = [" & ".join(map(latex, _entries(row))) for row in _entries(node)]
            return r"\begin{bmatrix} " + r" \\ ".join(rows) + r" \end{bmatrix}"
        case "run":
            return ", ".join(map(latex, _entries(Node("row", "", (node,)))))
        case "set":
            return rf"\{{{', '.join(parts)}\}}"


def _bars(inside: str) -> str:
    return rf"\lvert {inside} \rvert"


def _entries(node: Node) -> list[Node]:
    """The entries of a row or column, with each run as its first, an ellipsis and its last."""
    if node.kind not in ("row", "column"):
        return [node]
    return [
        entry
        for child in node.children
        for entry in (
            (_instance(child, child[1][1]), Node("dots"), _instance(child, child[2]))
            if child.kind == "run"
            else (child,)
        )
    ]


def _instance(run: Node, value: Node) -> Node:
    return run[0].rewritten(lambda node: value if node == run[1][0] else None)


def _symbol(node: Node, parts: list[str]) -> str:
    upper = [
        part for child, part in zip(node.children, parts, strict=True) if child.kind == "upper"
    ]
    lower = parts[len(upper) :]
    short = all(re.fullmatch(r"[A-Za-z]", part) for part in lower)
    below = ("" if short else ",").join(lower)
    if len(lower) == 1 and node[-1].kind == "product":
        below += ","
    name = f"{{{node.text}}}" if upper and "^" in node.text else node.text
    above = f"^{{({','.join(upper)})}}" if upper else ""
    return name + above + (f"_{below}" if len(below) == 1 else f"_{{{below}}}" if below else "")


def _base(node: Node, text: str) -> str:
    if node.kind == "symbol":
        return f"{{{text}}}" if "^" in text else text
    return text if node.kind in ("number", "call", "bars", "norm", "row") else f"({text})"


def _limits(lower: str, upper: str) -> str:
    return (f"_{{{lower}}}" if lower else "") + (f"^{{{upper}}}" if upper else "")


def _derivative(node: Node, parts: list[str]) -> str:
    order = f"^{len(parts) - 1}" if len(parts) > 2 else ""
    body = parts[0] if node[0].kind in ("symbol", "call") else f"({parts[0]})"
    if node.text == r"\nabla":
        return rf"\nabla{_limits(parts[1], '')}{order} {body}"
    simple = ("symbol", "call", "transpose")
    below = [
        rf"\partial {part}" if child.kind in simple else rf"\partial ({part})"
        for child, part in zip(node.children[1:], parts[1:], strict=True)
    ]
    return rf"\frac{{\partial{order} {body}}}{{{' '.join(below)}}}"
