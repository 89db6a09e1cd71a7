"""The commands that the reader knows, by the part that they play."""

from __future__ import annotations

from verify.syntax.tree import Joint, Moment


def commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


GREEK = commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta "
    "Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell hbar"
)
ACCENTS = commands("hat bar tilde vec dot ddot check breve underline")
ALPHABETS = commands("mathbb mathcal mathfrak")

# These take the adjacent factors as their argument, as in \log 2\pi.
FUNCTIONS = commands(
    "exp log ln lg sin cos tan cot sec csc sinh cosh tanh coth sech arcsin arccos arctan arsinh "
    "arcosh artanh arccot arcsec arccsc arcoth arsech det tr diag sign erf gcd lcm"
)
# These need brackets, and give way to a function of the same name in the note.
NAMED_FUNCTIONS = frozenset({"softmax", "sigmoid", "relu", "softplus", "logit", "logsumexp", "abs"})
EXTREME_VALUES = {
    (letter, end): f"{end} {kind}"
    for letter, kind in ((r"\lambda", "eigenvalue"), (r"\sigma", "singular value"))
    for end in ("min", "max")
}
REDUCTIONS = frozenset(
    {"sum", "mean", "rowsum", "rowmean", "rowmax", "colsum", "colmean", "colmax"}
)
STOPS = frozenset({"sg", "stopgrad", "stop_grad", "stop_gradient", "stop-gradient", "detach"})
NAMED_FUNCTIONS |= REDUCTIONS | STOPS | {"vec", "digamma"}
BIG_OPERATORS = commands("sum prod max min argmax argmin")

SET_OPERATORS = (r"\cup", r"\setminus", r"\cap")  # the loosest first
SPAN = "span"  # of indices, as in x_{1:t}. An end that is not written is dots

CHANGE = "\\Delta "  # before a name, it makes one name with it
VARIATION = "\\delta "
DEFINING = frozenset({":="})
COMPARISONS = frozenset({"<", ">", r"\le", r"\ge", r"\ne"})
UP_TO_A_CONSTANT = r"\overset{c}{=}"
CONGRUENT = r"\equiv"  # in a formula with a modulus. Elsewhere it is an =
NEGATIONS = {"=": r"\ne", r"\ne": "=", "<": r"\ge", r"\ge": "<", ">": r"\le", r"\le": ">"}
BOUNDS = frozenset({"<", ">", r"\le", r"\ge", r"\succ", r"\succeq", r"\prec", r"\preceq"})
RELATIONS = (
    BOUNDS
    | COMPARISONS
    | DEFINING
    | {"="}
    | commands("approx ll equiv propto in notin sim succ succeq")
)
IMPLICATIONS = commands("implies iff impliedby")
ARROWS = IMPLICATIONS | commands("gets to")
EITHER_SIGN = (r"\pm", r"\mp")  # each is read as a factor, 1 or -1
SIGNS = frozenset({"+", "-", *EITHER_SIGN})
JOINTS = {r"\cdot": Joint.DOT, r"\times": Joint.CROSS, "*": Joint.CROSS, r"\odot": Joint.ENTRYWISE}
JOINTS |= {r"\otimes": Joint.KRONECKER, r"\oslash": Joint.OVER}
IDENTITIES = ("I", r"\mathbf{I}", r"\mathbb{I}", r"\operatorname{Id}")
ONES = (r"\mathbf{1}", r"\mathbb{1}", r"\vec{1}")
TRANSPOSES = ("T", r"\top", r"\mathcal{T}", r"\mathbf{T}", r"\dagger")

_SYNONYMS = {
    r"\frac": "dfrac tfrac cfrac nicefrac",
    r"\binom": "dbinom tbinom",
    r"\dots": "ldots cdots vdots ddots dotsc dotsb dotsm dotso hdots",
    r"\le": "leq leqslant",
    r"\ge": "geq geqslant",
    r"\ne": "neq",
    "<": "lt",
    ">": "gt",
    ":=": "coloneqq coloneq triangleq doteq defeq",
    ":": "colon",
    "*": "ast star",
    "/": "div",
    "=": "equiv",
    "|": "vert",
    r"\|": "Vert parallel Arrowvert",
    r"\{": "lbrace",
    r"\}": "rbrace",
    "(": "lgroup",
    ")": "rgroup",
    r"\infty": "infin",
    r"\nabla": "bigtriangledown triangledown",
    "[": "lbrack",
    "]": "rbrack",
    r"\\": "cr newline",
    r"\approx": "simeq approxeq thickapprox",
    r"\ll": "cong gg lesssim gtrsim",  # none of which is checked
    r"\odot": "circ",
    r"\cdot": "bullet centerdot",
    r"\top": "intercal",
    r"\quad": "qquad",
    r"\implies": "Rightarrow Longrightarrow",
    r"\iff": "Leftrightarrow Longleftrightarrow leftrightarrow longleftrightarrow",
    r"\impliedby": "Leftarrow Longleftarrow",
    r"\gets": "leftarrow longleftarrow",
    r"\to": "rightarrow longrightarrow mapsto",
    r"\hat": "widehat",
    r"\bar": "overline",
    r"\tilde": "widetilde",
    r"\vec": "overrightarrow",
    r"\mathbf": "boldsymbol bm pmb textbf bold mathbfit symbf",
    r"\mathcal": "mathscr",
    r"\mathbb": "mathds mathbbm Bbb",
    r"\mathrm": "operatorname mathsf mathit mathtt mathop mathnormal",
    r"\text": "textrm textit textsf texttt textnormal mbox hbox textsc emph",
    r"\mathbb{R}": "R reals Reals",
    **{name: f"var{name[1:]}" for name in GREEK if name[1].isupper()},
    r"\cup": "sqcup uplus",
    r"\setminus": "backslash smallsetminus",
    r"\neg": "lnot",
    r"\bmod": "mod",
    r"\tan": "tg",
    r"\cot": "ctg cotg cotan",
    r"\csc": "cosec",
    r"\arctan": "arctg",
    r"\arccot": "arcctg",
    r"\arcoth": "arccoth",
    r"\arsinh": "arcsinh asinh",
    r"\arcosh": "arccosh acosh",
    r"\artanh": "arctanh atanh",
    r"\perp": "bot indep independent Perp",
    r"\tr": "Tr trace",
    r"\sign": "sgn",
    r"\operatorname{softmax}": "softmax",
    r"\operatorname{Pr}": "Pr",
    r"\text{and}": "land wedge",
    r"\text{or}": "lor vee",
    r"\text{for}": "forall",
    r"\text{because}": "because",
    r"\text{therefore}": "therefore",
}
SYNONYMS = {old: new for new, names in _SYNONYMS.items() for old in commands(names)}

OPERATOR_WORDS = (
    {name[1:]: name for name in FUNCTIONS | (BIG_OPERATORS - {r"\sum", r"\prod"})}
    | {"trace": r"\tr", "sgn": r"\sign", "arg": r"\arg", "lim": r"\lim", "sqrt": r"\sqrt"}
    | {f"{arc}{name}": f"\\ar{name}" for arc in ("a", "arc") for name in ("sinh", "cosh", "tanh")}
)


def is_letter(text: str) -> bool:
    return len(text) == 1 and text.isascii() and text.isalpha()


def is_name(text: str) -> bool:
    command = text.partition("{")[0]
    decorated = command in ACCENTS | ALPHABETS or command in (r"\mathbf", r"\operatorname")
    return (
        is_letter(text)
        or text in GREEK
        or text.startswith((CHANGE, VARIATION))
        or (decorated and "{" in text)
    )


def is_prose(text: str) -> bool:
    return text.startswith(r"\text{")


def word(name: str) -> str:
    return rf"\operatorname{{{name}}}"


def word_of(text: str) -> str:
    """What stands inside a word or a piece of prose, else nothing."""
    inside = text.startswith((r"\operatorname{", r"\text{"))
    return text.partition("{")[2].partition("}")[0] if inside else ""


def bold(name: str) -> str:
    """Bold goes inside any accents, so that each name has one spelling."""
    command, _, inner = name.partition("{")
    if command in ACCENTS:
        inner, _, rest = inner.rpartition("}")
        return f"{command}{{{bold(inner)}}}{rest}"
    stem = name.rstrip("'")
    return name if command == r"\mathbf" else rf"\mathbf{{{stem}}}{name[len(stem) :]}"


def without_bold(name: str) -> str:
    if r"\mathbf{" not in name:
        return name
    return name.replace(r"\mathbf{", "", 1).replace("}", "", 1)


MOMENTS = {r"\mathbb{E}": Moment.MEAN, "E": Moment.MEAN, r"\mathbf{E}": Moment.MEAN}
MOMENTS |= {r"\mathbb{V}": Moment.VARIANCE}
MOMENTS |= {
    word(name): moment
    for moment, names in {
        Moment.VARIANCE: "Var var",
        Moment.COVARIANCE: "Cov cov",
        Moment.CORRELATION: "Corr corr Cor cor",
        Moment.DEVIATION: "SD sd Std std",
    }.items()
    for name in names.split()
}


ENTROPIES = ("H", "h", r"\mathbb{H}", r"\mathcal{H}", word("Ent"))
