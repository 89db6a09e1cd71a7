"""What other people's documents say besides their claims."""

import pytest

from tests.notes import check, verdicts

PADDING = "# Symbols\n\n" + " ".join(f"We meet $c_{{{n}}}$." for n in range(31)) + "\n\n# Work\n\n"


@pytest.mark.parametrize(
    "text",
    [
        r"$$(a + b)^2 = a^2 - 2ab + b^2$$",
        r"$$\frac{d}{dx} \sin(x^2) = e^x + x^5$$",
        r"$$12 \cdot 13 + 4 = 171$$",
        r"In all that is $0.2 \cdot 0.5 + 0.3 = 0.7$.",
        r"Recall that $(a + b)^2 = a^2 - 2ab + b^2$.",
        "<!-- verify\nx \\in \\mathbb{R}\n-->\n$$x^2 + x \\le e^x - 3$$",
    ],
)
def test_a_slip_that_shows_itself_is_refuted_in_a_long_document(text):
    assert verdicts(PADDING + text)[-1] == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        r"We used $f(x) = x^2 + 2x$. We stretch it by $$f(x) = 0.1 x^2 + 2x$$",
        "$$z = x + y$$\n\n# Next\n\nWe rewrite the program as $$z = 20 + x + y$$",
        r"$$y = C e^{kx}$$ $$\frac{dy}{dx} = -k y$$ has the solution $$y = C e^{-kx}$$",
        r"Once $k = \ln 2$. Let $x(t) = c e^{kt}$. It doubles: $$x(50) = 2c = c e^{50k}$$",
        r"Only a bijection has an inverse: $$(f^{-1} \circ f)(x) = x = (f \circ f^{-1})(x)$$",
        r"The student made two mistakes. $$\int_1^4 \frac{dx}{1 + x} = \int_1^4 \frac{du}{u}$$",
        r"They have length one: $$\frac{x \cdot q_i}{q_i^2} q_i = (x \cdot q_i) q_i$$",
        r"$$B = n^2$$ $$\Theta(n B) = \Theta(2 n^3)$$",
        r"Let $y = f(x_1, \ldots, x_n)$. $$\partial y / \partial x_i = \partial f / \partial x_i$$",
        r"Take a function $h$. $$\frac{h(x)}{e^x} = \frac{x^2 e^x}{e^x} = x^2$$",
        r"$$g(x, y_1) \prod_i g(x, y_i) = g'(y_1) \prod_i g'(y_i)$$ where $g'(y_i) = g(x, y_i)$.",
        r"That is $2 \cdot 10^9 \cdot 16 \cdot 32 = 10^{12}$ bytes.",
        r"$$\sum_{k=0}^n P(R = k) P(G = k) = \sum_{k=0}^n \binom{n}{k}^2 4^{-n}$$",
        r"For two tosses, $$P(HH) = P(H) \cdot P(H) = P(H)^2$$",
        r"For three events, $$P(A_1 \cap A_2 \cap A_3) = P(A_1) P(A_2) P(A_3)$$",
        r"Here $m = n = 1$, so $\binom{m + n}{n} = \binom{2}{1}$.",
        r"Let $a$ be a real number. $$(x - a)^2 = (a - x)^2 = x^2 \sin^2 x + (x \cos x)^2$$",
    ],
)
def test_another_example_or_a_special_case_is_no_slip(text):
    assert "refuted" not in [link.report.verdict for link in check(PADDING + text).claims]


def test_a_formula_that_is_said_to_be_rewritten_is_a_claim():
    text = r"$$f(x) = x^2 + 2x$$ We can rewrite it as $$f(x) = (x + 1)^2 - @$$"
    assert verdicts(PADDING + text.replace("@", "1")) == ["holds"]
    assert verdicts(PADDING + text.replace("@", "2")) == ["refuted"]


@pytest.mark.parametrize("text", [r"$$x^2 + x \le e^x - 3$$", r"$$x^3 + x = e^x + \cos x$$"])
def test_sides_that_only_differ_are_not(text):
    assert verdicts(text) == ["refuted"]
    (link,) = check(PADDING + text).claims
    assert link.report.verdict == "inconclusive"
    assert "nothing shows that this is a slip" in link.report.reason


@pytest.mark.parametrize(
    "text",
    [
        r"Let $x > 0$. There exists $t \in (0, 1)$ such that $$e^x - 1 = x e^{t x}$$",
        r"Let $f(t) = e^t$ and $g(t) = t$. $$(f * g)(t) = \int_0^t e^u (t - u) du$$",
        r"$$\psi^2 = (1 - \sqrt{2})^2$$ $$\sqrt{2} + \psi = 1$$",
        r"Let $y = a x + b$. The next pass gives $$y = c + x (a x + b)$$",
        r"Let $B(x; a, b) = x^a (1 - x)^b$. For $s, t > 0$, $$s B(s, 1) + t = 1 + t$$",
        r"$$\sum_{k=2}^{n-1} k \le \frac{n^2}{2} - 1$$",
        "Let $g(x) = x$. $$2 g(x) = 2x$$\n\n# Next\n\n" r"$$g(x) = \odd{x}$$ $$2 g(x) = 2 x^2$$",
        r"We count in bits. For $x > 0$, $$\log(4 x) = 2 + \log x$$",
    ],
)
def test_what_is_true_in_a_sense_that_we_do_not_check_is_not_refuted(text):
    assert "refuted" not in [link.report.verdict for link in check(text).claims]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"Here $e$ is Euler's number. $$\frac{d}{dx} e^{2x} = @ e^{2x}$$", "2", "3"),
        (r"Here $B$ is the beta function, and $s > 0$. $$2 B(s, 1) = @$$", "2/s", "2/(s + 1)"),
        (
            r"Let $X$ take the value $3$ with probability $t$ and $-1$ otherwise. "
            r"$$\operatorname{Var}(X) = @ t (1 - t)$$",
            "16",
            "4",
        ),
        (
            r"Let $z \in \{1, \dots, K\}$ and $a \in \mathbb{R}^K$, and $q \in \Delta^K$ is any "
            r"distribution. $$\mathbb{E}_{z \sim q}[a_z + 1] = \sum_z q_z a_z + @$$",
            "1",
            "K",
        ),
        (r"$$w = [2, 3]$$ So $$\text{Total weight} = 2 + 3 \cdot 4 = @$$", "14", "20"),
        (
            r"Let $p$ be a joint distribution. "
            r"$$p(\mathbf{Z} | \mathbf{X}) = \frac{p(\mathbf{X}, \mathbf{Z})}{\sum_Z @}$$",
            r"p(\mathbf{X}, \mathbf{Z})",
            r"p(\mathbf{X} | \mathbf{Z})",
        ),
        (
            r"Let $x$ be random with law $p$. $$\sum_x p(x) \int_0^1 x \, dx = @$$",
            r"\frac12",
            r"\frac13",
        ),
    ],
)
def test_loose_writing_gets_the_true_verdict(text, right, wrong):
    assert verdicts(text.replace("@", right)) == ["holds"]
    assert verdicts(text.replace("@", wrong)) == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"The group is not abelian, and one checks that $rs = sr^{-1}$.",
        r"$$\varphi(r) = \varphi(r^2)$$",
        r"If $j = k$ this is $$c(i, j) c(i, j) = c(i, j)$$",
        r"$$[x^{n-1}] \frac{1 + x}{g} x^n = [x^{-1}] \frac{1 + x}{g}$$",
        r"$$u + v S^t(\omega) = u + v \omega$$",
        r"It grows in proportion, for a constant $K$: $$\frac{d a^x}{dx} = K a^x$$",
        r"A linear equation has the form $$\sum_{i=1}^n a_i x_i = b$$",
        r"Both are positive, and so $$a b + c \ge a b + b a + c = 2 a b + c$$ which is absurd.",
        r"$$a x^2 + b x + c x + d = a x^2 + 2 c x + d$$",
        r"$$6 \times 7 \equiv 1 \times 2 = 2 \pmod 5$$",
        r"$$T(0) = 3$$ $$T^{n+1} (c + 1) - T^{n+1} = c T^n$$",
        r"We found $u(2) = 2 u(1)$. $$u(2) = 0.5 u(1) + 0.5 u(2) + 0.25 u(3)$$",
        r"Take a prime. Therefore $$u(p) = p - 1$$ Hence $$u(1) + u(2) + u(4) = 1 + 1 + 2$$",
        r"If it is full, $c(u) = f(u)$. If it is empty, $c(u) - f(u) + 1 = 1 - f(u)$.",
        r"Two fair dice show $F$ and $S$, at random. "
        r"$$\sum_{i=1}^6 P(F = i, S = i) = \sum_{i=1}^6 \frac{1}{6} P(S = i)$$",
        r"Let $p$ be an integer. $$\left(\frac{-1}{p}\right) = (-1)^{\frac{p - 1}{2}}$$",
        r"$$3 \times 3 = (2 + \sqrt{-5}) (2 - \sqrt{-5})$$",
        r"$$x^2 - x y + y^2 = z^2$$ $$x^2 + x y + y^2 = z^2$$",
        r"In the complex plane, $$i (a + b i) = -b + a i$$",
        r"$$\operatorname{arcosh}(\cosh(b - a)) = b - a$$",
        r"It is an isometry: $$\langle a, b \rangle = \langle c a, c b \rangle$$",
        r"$$\begin{aligned} 2 a \sum_{j=1}^n w_j &= 2 a \sum_{j=1}^n w_j^1 \\"
        r"&= 2 a && \text{because} \sum_j w_j = 1 \end{aligned}$$",
        r"We seek the least $k$ with $$\prod_{i=0}^{k-1} \frac{n - i}{n} \le \frac{1}{2}$$",
    ],
)
def test_a_relation_or_foreign_notation_is_no_slip(text):
    assert "refuted" not in [link.report.verdict for link in check(PADDING + text).claims]


def test_where_gives_a_name_its_value_for_one_more_example():
    text = r"Let $p = 0.1$. $$p + p = 2 p \quad \text{where } p = 3 \cdot 0.1$$"
    assert verdicts(text) == ["holds"]


def test_what_is_true_in_general_is_not_refuted_under_a_formula_that_is_no_law():
    text = r"The random class $Z$ has $p(Z = i) = 1$ for $i = 1, \dots, k$. "
    text += r"$$\mathbb{E}[Z + 1] = \mathbb{E}[Z] @ 1$$"
    assert verdicts(PADDING + text.replace("@", "+")) == ["holds"]
    assert verdicts(PADDING + text.replace("@", "-")) != ["holds"]


UNREAD = r"$$a = \oint b$$ $$\odd{x} + 1 = 1 + \odder{x}$$ $$\odd{y} = \odder{y} y$$" + "\n\n"
EQUATIONS = "".join(f"$${n} + 1 = {n + 1}$$ " for n in range(16)) + "\n\n"


@pytest.mark.parametrize("before", [UNREAD, EQUATIONS])
def test_a_short_note_that_is_hard_to_follow_needs_a_sign_too(before):
    assert check(before + r"$$x^3 + x = e^x + \cos x$$").claims[-1].report.verdict == "inconclusive"
    assert check(before + r"$$(x + 1)^2 = x^2 - 2x + 1$$").claims[-1].report.verdict == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        r"$$x (x + 1) = x^2 + x = e^x + \cos x$$",
        r"So $$d = 1$$ In the plane there is one more, so $$d = 2$$",
        r"A projection has $$P x - P^2 x = P x - P x$$ for a matrix $P$.",
        r"$$|r''(s)| = \left|\frac{d}{ds} r'(t)\right|$$",
        r"For these densities, $$p(x, y) = p(x) p(y)$$",
        r"$$-\sum_i y_i \log q_i = -\log q_c$$",
        r"$$|w z - 1|^2 = |w|^2 |z|^2 - w z - \bar w \bar z + 1$$",
        r"$$a^{1\{y=1\}} b^{1\{y=2\}} = a^{1\{y=1\}} b^{1 - 1\{y=1\}}$$",
        r"$$z = t^3 \implies \frac{dz}{dt} = 3t^2$$ $$z = e^t \implies \frac{dz}{dt} = e^t$$",
        r"For a basis of length one, $\|v_k\| = v_k^T v_k = 1$.",
        r"Our product is $a^T M b = \langle a, b \rangle$.",
        r"We know $$\frac{3 \cdot 4}{2}$$ to be the sum, and go on from above: $$= 2 \cdot 6$$",
        r"$$0.254 - 0.038 \cdot 5 = 0.062$$",
        r"$$\frac{0.02}{0.8} = 2.5%$$",
        "Try $$t = 2$$" + "\n\nIt works." * 4 + "\n\n$$(t - 5)(t + 1) = 0$$",
        r"The mean is $E[W] = a / b$. For our data, $$E[W] = \frac{3}{4} = 0.75$$",
        r"$$\sum_{k=1}^4 k + 3 = 22$$",
        r"| $$\frac{d}{dx} x^3 =$$ | $$\frac{d}{dx} e^x =$$ |",
        r"$$y = t^3$$ $$\int_0^t (1 + y) \, ds = \int_0^t (1 + s^3) \, ds$$",
        r"Weights $w_j$ sum to one, and meet $$\sum_{j=1}^n w_j g(s_j) + 1 = g(s_0) + 1$$",
        r"$$0.37 \cdot \frac{4.2}{1.9} = 0.80$$",
        r"$$5 + 65 = 30 (\text{base pay}) + 40 (\text{a bonus})$$",
        "$$c = \\frac{1}{2}\nc = \\frac{3}{4}$$",
        r"With $u(s)$, and then a constant: $$\frac{d}{ds} \int_0^u h(t) \, dt = 0$$",
        r"Take a Markov chain. $$P(Y_{a+b} = j | Y_a = k, Y_0 = i) = P(Y_{a+b} = j | Y_a = k)$$",
        r"$$\int_0^1 (p + 2qt) \, dt = p t + q t^2 \Big|_0^1$$",
        r"$$3 \cdot \frac{0.7418}{1.21} = 3 \cdot 0.6130$$",
    ],
)
def test_a_step_that_may_lean_on_the_text_is_no_slip(text):
    assert "refuted" not in [link.report.verdict for link in check(PADDING + text).claims]


def test_a_trait_that_is_said_elsewhere_withholds():
    text = r"Let $A \in \mathbb{R}^{n \times n}$. $$\nabla_x x^T A x = (A + A) x$$"
    assert verdicts(PADDING + text) == ["refuted"]
    assert verdicts("We study symmetric forms.\n\n" + PADDING + text) == ["inconclusive"]


@pytest.mark.parametrize(
    ("wrong", "repair"),
    [
        (
            r"$$\frac12 \ln \frac{1}{1 - r^2} = -\frac12 \ln \ln (1 - r^2)$$",
            r"-\frac12 \ln (1 - r^2)",
        ),
        (
            r"$$g(x) \propto (x + b)^{-s}$$ so $$\log g(x) = s \log (x + b) + \text{const}$$",
            r"-s \log (x + b)",
        ),
        (r"$$A^T (A^T)^{-1} (B + A) = (B^{-1} + A)$$", r"(B + A)"),
    ],
)
def test_a_repair_is_sought_where_the_sides_have_values(wrong, repair):
    assert check(PADDING + wrong).claims[-1].report.diagnosis.repair == repair
    written = wrong.rpartition("= ")[2].removesuffix("$$").removesuffix(r" + \text{const}")
    assert verdicts(PADDING + wrong.replace("= " + written, "= " + repair))[-1] == "holds"


@pytest.mark.parametrize(("value", "verdict"), [("36", "holds"), ("30", "refuted")])
def test_the_arithmetic_that_ends_a_chain_about_chances_is_judged(value, verdict):
    text = rf"$$P(X = 2) = \frac16 \cdot \frac16 = \frac{{1}}{{{value}}}$$"
    assert verdicts(PADDING + text)[-1] == verdict


def test_a_repair_that_brings_in_a_formula_is_no_sign_since_a_constraint_drops_terms_too():
    alone = r"$$(u + v)^2 - v^2 + e^v = u^2 + 2 u v$$"
    after_a_step = alone.replace("=", "= u (u + 2 v) + e^v =")
    assert verdicts(alone) == ["refuted"]
    assert verdicts(PADDING + alone) == ["inconclusive"]
    assert verdicts(PADDING + after_a_step) == ["holds", "inconclusive"]


def test_a_chain_that_comes_right_again_shows_its_wrong_side():
    text = r"$$(u + v)^2 - v^2 + e^v = u^2 + 2 u v = u (u + 2 v) + e^v$$"
    assert verdicts(PADDING + text) == ["refuted", "refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"The largest is $1.1 \times 2^2 = 6$. These numbers are binary.",
        r"Let $a, b, c, x, y$ be integers. Then we study $a x + b y = c$.",
        r"$$\pi(2) = 3 \pi(1)$$ Likewise $$\pi(2) = 0.75 \pi(1) + 0.5 \pi(2) + 0.25 \pi(3)$$",
        r"By the theorem $\sqrt{I} = I(P)$.",
        r"$$\sum_{k=1}^\infty \frac{1}{k^2} = \prod_q \frac{q^2}{q^2 - 1}$$",
        r"$$4 \cos(60) = 2$$",
        r"Is a function $g$ flat, given $g(x) = g(0) + o(|x|)$ as $x \to 0$?",
        r"$$T (T u + w - u) = T u + T (w - u)$$",
        r"$$\int_0^1 x^2 \cos y \, dx \, dy = \int_0^1 \frac{1}{3} \cos y \, dy$$",
        r"$$E_D[(g - y)^2] + 2 E_D[g - y] (y - E_D[g]) + E_D[y^2] = E_D[(g - y)^2] + E_D[y^2]$$",
        r"We eliminate: $$\begin{bmatrix} 1 & 3 & 5 \\ 2 & 1 & 0 \end{bmatrix} = "
        r"\begin{bmatrix} 1 & 3 & 5 \\ 0 & -5 & -10 \end{bmatrix}$$",
        r"$$\langle 2, 3 \rangle \cdot \langle 4, 5 \rangle = 23$$",
        r"As angles, $7 \pi = \pi$.",
        r"So we solve $$\min \|w\| = \min \frac{1}{2} \|w\|^2$$",
        r"Take $$a_2 = 0$$ Others are $a_1 + a_2 = 1$ and $a_1 = a_2$.",
        r"$$0 = \frac{d}{dx} ((x - a)^2 + x^4) = 2 (x - a) + 4 x^3 = x - a + 2 x^3$$",
        r"Let $u \in \mathbb{R}^n$. $$3 (u_1, \dots, u_n) = 3 u$$",
        r"For functions $u$ and $v$, $$D(u \cdot v)(x) = v(x) Du(x) + u(x) Dv(x)$$",
    ],
)
def test_what_only_looks_like_arithmetic_or_a_slip_is_not_refuted(text):
    assert "refuted" not in [link.report.verdict for link in check(PADDING + text).claims]


@pytest.mark.parametrize(
    ("alone", "as_a_step"),
    [
        (r"$$(a + b)^2 = a^2 + 3ab + b^2$$", r"$$(a + b)^2 = a^2 + 3ab + b^2 = a (a + 3b) + b^2$$"),
        (r"$$x^2 + 2xy = 2 (x^2 + 2xy)$$", r"$$\frac{d}{dx} (x^3 + 3x^2 y) = 6 (x^2 + 2xy)$$"),
    ],
)
def test_a_wrong_number_counts_only_in_a_step_of_a_calculation(alone, as_a_step):
    assert verdicts(PADDING + alone) == ["inconclusive"]
    assert verdicts(PADDING + as_a_step)[0] == "refuted"


def test_among_residues_only_the_sharpest_slips_count():
    words = PADDING + "We work in a finite field. "
    assert verdicts(words + r"$$(x + 1)^2 = x^2 + 2x + 1 = x^2 + 1$$") == ["holds", "inconclusive"]
    assert verdicts(words + r"$$2x^4 + 3x^2 - 2 = (2x^2 + 1)(x^2 - 2)$$") == ["refuted"]


def test_implicit_differentiation_is_no_step_in_solving():
    text = (
        r"Let $y = f(x)$. Solve for the slope of $$x^2 + y^2 = 25$$ Differentiate both sides:"
        r"$$2x + 2y \frac{dy}{dx} = 0$$"
    )
    assert verdicts(text) == ["inconclusive"]


def test_another_example_is_no_slip_in_an_excerpt_either():
    size = r"$$H = \left\lfloor \frac{30 + 1}{@} \right\rfloor + 1 = #$$"
    first, second = (size.replace("@", a).replace("#", b) for a, b in (("1", "32"), ("2", "16")))
    assert "refuted" not in verdicts(f"{PADDING}{first} With a stride of 2: {second}")


def test_a_mistake_that_a_long_text_warns_of_is_not_its_own():
    slip = r"$$(a + b)^2 = a^2 - 2ab + b^2$$"
    assert verdicts(f"{PADDING}It is a common mistake to write {slip}") == ["inconclusive"]
    assert verdicts(f"It is a common mistake to write {slip}") == ["refuted"]


def test_a_mere_hence_does_not_make_a_second_formula_a_claim():
    text = r"$$r = \frac{|y - g|}{m}$$ @ $$r = \frac{(y - g)^2}{m^2}$$"
    assert verdicts(PADDING + text.replace("@", "For the squared error, then,")) == ["inconclusive"]
    assert verdicts(PADDING + text.replace("@", "Squared, to get")) == ["inconclusive"]
    assert verdicts(PADDING + text.replace("@", "We rewrite it as")) == ["refuted"]


def test_a_value_from_a_condition_makes_no_arithmetic_of_an_equation():
    text = r"When $x = 0$ we lose a root, so $2x + 3 = x^2 \Rightarrow x^2 - 2x - 3 = 0$."
    assert "refuted" not in verdicts(PADDING + text)


def test_a_power_that_mends_a_quoted_formula_is_no_sign():
    (link,) = check(PADDING + "$$2 (a^n + b) - b = 2 a^{n+1} + b$$").claims
    assert link.repair.latex == "2 a^{n} + b"
    quoted = "Let $d = a^n + b$. $$2 d - b = 2 a^{n+1} + b$$"
    assert verdicts(PADDING + quoted) == ["inconclusive"]
    assert verdicts(quoted) == ["refuted"]


def test_a_slight_error_in_decimals_may_come_from_digits_that_are_not_shown():
    text = r"$$\frac{0.52}{\sqrt{0.7 \cdot 0.3}} = @$$"
    assert verdicts(PADDING + text.replace("@", "1.1347")) == ["holds"]
    assert verdicts(PADDING + text.replace("@", "1.1304")) == ["inconclusive"]
    assert verdicts(PADDING + text.replace("@", "1.3147")) == ["refuted"]


def test_a_display_whose_rows_all_fail_is_no_list_of_slips():
    rows = r"$$\begin{aligned} 7/2 &= @ \\ 9/4 &= # \\ 11/3 &= 3 \end{aligned}$$"
    assert "refuted" not in verdicts(PADDING + rows.replace("@", "3").replace("#", "2"))
    assert verdicts(PADDING + rows.replace("@", "3.5").replace("#", "2.25"))[-1] == "refuted"


def test_a_repair_that_nobody_would_write_is_no_sign():
    assert verdicts(PADDING + r"$$(a + b)^2 + c = c + \frac{1}{a^2 + 2ab + b^2}$$") == [
        "inconclusive"
    ]
    assert verdicts(PADDING + r"$$\frac{(a + b)^2}{c} = \frac{c}{a^2 + 2ab + b^2}$$") == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$\frac12 \sum_{i=1}^n (i + 1)(i + 2) = \frac12 \sum_{i=1}^n i^2 + 3i + 2$$",
        r"In this generative model, $$\sum_z P(w, z | d) = \sum_z P(z | d) P(w | z)$$",
        r"Let $K(i, j)$ be a kernel. $$2 K^{m+1}(i, j) = 2 \sum_{n=1}^N K(i, n) K^m(n, j)$$",
    ],
)
def test_a_step_that_is_right_as_its_author_means_it_is_not_refuted(text):
    assert verdicts(PADDING + text) == ["inconclusive"]


def test_a_note_of_more_than_half_a_page_needs_a_repair_or_another_sign():
    words = "These words say much that is not read. " * 60
    assert verdicts(r"$$\cos x + \sin x = x$$") == ["refuted"]
    assert verdicts(words + r"$$\cos x + \sin x = x$$") == ["inconclusive"]
    assert verdicts(words + r"$$(x + 1)^2 = x^2 + x + 1$$") == ["refuted"]


def test_a_step_that_holds_does_not_show_that_the_formula_before_it_is_meant():
    text = PADDING + r"Let $h = (w + 2) / 2$. For a layer, $$h + w = (w + 2) / 3 + w = @$$"
    assert verdicts(text.replace("@", "(4w + 2) / 3")) == ["inconclusive", "holds"]
    assert verdicts(text.replace("@", "(3w + 2) / 2"))[0] == "refuted"


def test_equations_that_fail_one_after_another_are_being_solved():
    first = r"$$5x - 5x^6 = x - x^{11}$$"
    assert verdicts(first) == ["refuted"]
    assert verdicts(first + r" $$5 - 5x^5 = 1 - x^{10}$$") == ["inconclusive"] * 2


def test_bars_may_be_dropped_by_an_author_who_knows_the_sign():
    assert verdicts(r"$$|(a + b) / 2 - a| = (b - a) / 2$$") == ["inconclusive"]
    assert verdicts(r"$$|(a + b) / 2 - a| = (b - a) / 3$$") == ["refuted"]


def test_an_equation_that_is_posed_is_no_claim():
    assert verdicts(r"Solve this equation: $$\cos(x) = x$$") == ["inconclusive"]
    assert verdicts(r"We have $$\cos(x) = x$$") == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"Work backwards. In $J = \int_0^1 x \, dx$ put $$u = \sqrt x \qquad dx = 2u \, du$$",
        r"Then $$\int_{-C} P(x, y) \, dx = -\int_C P(x, y) \, dx$$",
        r"Let $r(t) = 3t^2 - 1$ and $s = 5t$. We rewrite it as $$r(s) = 3 (s/5)^2 - 1$$",
        r"Let $X_t = a X_0 + b$. Hence $$E X_t = a E X_0 + b$$",
        r"$$\langle x - h, x - h \rangle = \langle x, x \rangle - \langle h, h \rangle$$",
        r"$$r^{20} + r^{16} + \cdots + r^4 = \frac{r^4 - r^{24}}{1 - r^4}$$",
        r"$$x (x^2 + 2) / 2 = x^3 / 2 + x = \left[ x^3 / 2 + x \right]_0^2$$",
        r"$$z = 1/2 \Rightarrow \sum_{x \in A} \frac{w(x)}{d} = \sum_{x \in A} w(x) d$$",
        r"$$E_{kin}(q) = \sum_{i=1}^n E_{kin, i}(q)$$",
        r"$$\sqrt{\pi} = -\frac12!$$",
        r"The cost is $$2n + n + \cdots + 1 = O(n)$$",
        r"At $t = \pi/4$ we get $y = 1 - x$. $$\frac{dy}{dx} = \frac12 (\tan t - \cot t)$$",
    ],
)
def test_a_likelier_meaning_keeps_a_link_from_being_refuted(text):
    assert "refuted" not in [link.report.verdict for link in check(PADDING + text).claims]


@pytest.mark.parametrize(
    ("meant", "wrong", "advice"),
    [
        (r"\frac12 = 0.0111\cdots", r"\frac14 = 0.0111\cdots", "base 2"),
        (r"\frac14 + \frac18 = 0.011", r"\frac14 + \frac18 = 0.101", "base 2"),
        ("101 + 11 = 1000", "101 + 11 = 1001", "base 2"),
        (
            r"\sum_{k=1}^{n+1} 3k - 2 = \sum_{k=1}^n 3k - 2 + (3n + 1)",
            r"\sum_{k=1}^{n+1} 3k - 2 = \sum_{k=1}^n 3k - 2 - (3n + 3)",
            "(3 k - 2) is meant",
        ),
        (
            r"\sum_{j=1}^n a_j \langle v_j, v_i \rangle = a_i \langle v_i, v_i \rangle",
            r"\sum_j a_j \langle v_j, v_i \rangle = -\langle \sum_j a_j v_j, v_i \rangle",
            "orthonormal",
        ),
    ],
)
def test_a_habit_of_the_author_excuses_a_link_only_if_it_then_holds(meant, wrong, advice):
    (link,) = check(f"{PADDING}$${meant}$$").claims
    assert link.report.verdict == "inconclusive"
    assert advice in link.report.reason
    assert verdicts(f"{PADDING}$${wrong}$$") == ["refuted"]


def test_a_chain_that_lists_values_is_no_run_of_slips():
    listed = "$$1 + 2i = -1 + 2i = -1 - 2i = 1 - 2i$$"
    assert verdicts(PADDING + listed) == ["inconclusive"] * 3
    slipped = "$$(a + b)^2 = a^2 - 2ab + b^2 = (b + a)^2 = (a + b)^2$$"
    assert verdicts(PADDING + slipped) == ["refuted", "refuted", "holds"]


def test_a_step_that_quotes_a_formula_is_not_refuted_by_a_repair_that_brings_in_a_factor():
    step = r"$$v u_i = (c_1 u_1 + \dots + c_n u_n) u_i = c_i u_i^2$$"
    assert "refuted" not in verdicts(PADDING + r"$$c_i = \frac{v u_i}{u_i u_i}$$ " + step)
    slip = r"$$v u_i = -c_i u_i u_i = c_i u_i^2$$"
    assert "refuted" in verdicts(PADDING + r"$$c_i = \frac{v u_i}{u_i u_i}$$ " + slip)


@pytest.mark.parametrize(
    ("doubted", "asserted"),
    [
        ("Prove or disprove these.\n\n1. @", "We have proved these.\n\n1. @"),
        ("Decide whether each is right.\n\n(a) Six is even.\n\n(b) @", "Two facts.\n\n(b) @"),
        ("@\n\n**False.** Try 1.", "@\n\nNo term is lost."),
    ],
)
def test_what_is_put_up_to_be_judged_is_not_asserted(doubted, asserted):
    slip = "$(a + b)^2 = a^2 - 2ab + b^2$"
    assert verdicts(PADDING + doubted.replace("@", slip)) == ["inconclusive"]
    assert verdicts(PADDING + asserted.replace("@", slip)) == ["refuted"]
