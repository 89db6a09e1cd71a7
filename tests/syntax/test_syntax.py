import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verify.problems import Unreadable
from verify.syntax.macros import Macros
from verify.syntax.parser import parse
from verify.syntax.printing import latex
from verify.syntax.spelling import respell
from verify.syntax.statements import statements
from verify.syntax.tokens import spelled, tokenise
from verify.syntax.vocabulary import Vocabulary


def tokens(text):
    return respell(Macros().expand(tokenise(text)))


def tree(text):
    return parse(tokens(text), Vocabulary({"f": [()]}))


def test_tokens_keep_their_offsets():
    assert tokenise(r"ab \frac12 % note", 1) == [
        ("b", 1, 2),
        (r"\frac", 3, 8),
        ("1", 8, 9),
        ("2", 9, 10),
    ]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"\boldsymbol\mu", r"\mathbf{\mu}"),
        (r"\pmb{\hat w}", r"\hat{\mathbf{w}}"),
        (r"\hat\mathbf w", r"\hat{\mathbf{w}}"),
        (r"{\bf x}", r"{\mathbf{x}}"),
        (r"\widehat{y_i}", r"{\hat{y}_i}"),
        (r"\Bigl[ a \, \biggr] \label{eq:a} \tag{1} \nonumber", "[a]"),
        (r"w\_j", "w_j"),
        ("θ\u200b\u00a0×\tΣ", r"\theta\times\Sigma"),
        (r"\mathop{\arg\min}\limits_w", r"\argmin_w"),
        (r"\underset{w}{\mathrm{argmax}}", r"\argmax_{w}"),
        (r"a \overset{(1)}{=} b \stackrel{\text{def}}{=} c", "a=b:=c"),
        (r"\\frac{a}{b}", r"\frac{a}{b}"),
        (r"\newcommand{\n}[2][2]{\|#2\|_#1} \n{x} \n[1]y", r"\|x\|_2\|y\|_1"),
        (r"\def\sq#1{#1^2} \sq{\sq x}", "x^2^2"),
        (r"\DeclareMathOperator*{\Tr}{Tr} \Tr A", r"\trA"),
    ],
)
def test_each_thing_has_one_spelling(written, plain):
    assert spelled(tokens(written)) == plain


@pytest.mark.parametrize(
    ("display", "found"),
    [
        (r"a = b, \qquad c = d.", ["a=b", "c=d"]),
        (r"a = b \quad\text{and}\quad c = d", ["a=b", "c=d"]),
        (r"a &= b \\ &= c \\ d &= e", ["a=b=c", "d=e"]),
        (r"a &= b & c &= d", ["a=b", "c=d"]),
        (r"a = {} & b \\ & + c \\ &\quad - d = e", ["a=b+c-d=e"]),
        (r"a = b \\[2pt] -c = d", ["a=b", "-c=d"]),
        (
            r"a &= b && \text{(as $b = 1$)} \\ &= c \quad (\text{by parts}) \\ &= d \quad (3)",
            ["a=b=c=d", "b=1"],
        ),
        (r"a &= b \quad (\because c = d) \\ &= e", ["a=b=e", "c=d"]),
        (r"f(a, b) = 1, i = 1, 2, \dots, n", ["f(a,b)=1", r"i=1,2,\dots,n"]),
        (r"\begin{cases} a = b \\ c = d \end{cases}", ["a=b", "c=d"]),
        (r"\begin{array}{rl} a &= b \\ &= c \end{array}", ["a=b=c"]),
        (r"\boxed{a = b}", ["a=b"]),
        (r"a = \left( b \right. \\ \left. + c \right)", [r"a=(b\\+c)"]),
    ],
)
def test_a_display_splits_into_statements(display, found):
    assert [spelled(statement.tokens) for statement in statements(tokens(display))] == found


@pytest.mark.parametrize(
    ("written", "bracketed"),
    [
        ("a(x + y)", "(a)(x + y)"),
        (r"\log 2\pi + 1", r"\log(2\pi) + 1"),
        (r"\log\det B", r"\log(\det(B))"),
        (r"\sum_i a_i + b_i + c", r"(\sum_i (a_i + b_i)) + c"),
        (r"\sum_i \sum_j a_{ij} + b_i", r"\sum_i ((\sum_j a_{ij}) + b_i)"),
        (r"\log \sum_k e^{z_k} - z_k", r"\log(\sum_k e^{z_k}) - z_k"),
        (r"\frac{d}{dx} a b + c", r"(\frac{d (ab)}{dx}) + c"),
        (r"\argmax_x a + b", r"\argmax_x (a + b)"),
        (r"x^{(i)}_j", r"x_j^{(i)}"),
        (r"\mathbf{UV}^T", r"\mathbf{U} (\mathbf{V}^T)"),
        ("f(x)^2", "(f(x))^2"),
        ("a(x)^2", "a (x^2)"),
    ],
)
def test_scopes(written, bracketed):
    assert tree(written) == tree(bracketed)


@pytest.mark.parametrize(
    ("written", "column", "message"),
    [
        (r"a + \frac{b}", 11, "an argument is missing"),
        ("a + ", 2, "breaks off"),
        (r"a \wr b", 2, r"`\\wr` is not notation"),
        ("x^10", 1, "add braces"),
        ("(Ax)' y", 0, "this prime is ambiguous"),
        (r"1 + \int x", 4, "no differential"),
        (r"a + |b", 4, "never closed"),
        (r"a_1 + a_3 + \dots + a_n", 12, "does not step by one"),
        (r"\def\a{\b}\def\b{\a} \a", 21, "recursive"),
        ("(" * 90 + "a" + ")" * 90, None, "limit of 40 levels"),
        ("a" * 30_000, 0, "limit of 20,000 tokens"),
        (r"\def\d#1{#1#1#1#1}" + r"\d{" * 12 + "a" + "}" * 12, None, "expand past the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_located_and_named(written, column, message):
    with pytest.raises(Unreadable, match=message) as fault:
        tree(written)
    assert column in (None, fault.value.at)


def _formulas(inner):
    templates = [
        *("{0} + {1}", "{0} - {1}", "-{0}", "{0} {1}", r"{0} \cdot {1}", r"{0} \odot {1}", "({0})"),
        *(r"\frac{{{0}}}{{{1}}}", "{0} / {1}", "({0})^{{{1}}}", r"({0})^\top", "({0})_i", "f({0})"),
        *(r"\log {0}", r"\exp({0})", r"\sum_i {0}", r"\prod_{{k=1}}^N {0}", r"\sqrt{{{0}}}"),
        *(r"\frac{{\partial}}{{\partial x}} {0}", r"\nabla_w {0}", r"\left| {0} \right|"),
        *(r"\lVert {0} \rVert_F", r"\int_0^1 {0} \,dt", r"\mathbb{{E}}_{{z \sim q}}[{0}]"),
        *(r"\mathbb{{1}}[{0} > {1}]", r"\max({0}, {1})", "({0}, {1})", r"f({0} \mid {1})"),
    ]
    return st.builds(str.format, st.sampled_from(templates), inner, inner)


ATOMS = ["x", "y_i", r"\hat{\mathbf{w}}", "2", "0.5", "x^{(i)}_j", "A_{ij}", r"\sigma^2", "e", "a'"]


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.recursive(st.sampled_from(ATOMS), _formulas, max_leaves=10))
def test_a_printed_tree_reads_back_the_same(text):
    try:
        first = tree(text)
    except Unreadable:
        return
    assert tree(latex(first)) == first
