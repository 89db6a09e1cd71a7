import pytest

from tests.notes import check, verdicts

LAWS = "Let $p$ and $q$ be distributions."
PAIR = "Let $X$ and $Y$ be random variables."
SAMPLES = r"Let $X_1, \dots, X_n$ be i.i.d. with mean $\mu$ and variance $\sigma^2$."
CHAIN = r"The states $z_1, \dots, z_T$ form a Markov chain, and each probability is positive."


def twins(words, left, right, wrong):
    return verdicts(f"{words}\n\nThen\n$${left} {right}$$\nand also\n$${left} {wrong}$$\n")[-2:]


@pytest.mark.parametrize(
    ("words", "left", "right", "wrong"),
    [
        (LAWS, r"p(z \mid x) p(x)", r"= p(x \mid z) p(z)", r"= p(x) p(z)"),
        (LAWS, r"\int p(x, z) dz", "= p(x)", r"= \int p(x \mid z) dz"),
        (
            LAWS,
            r"\nabla_\theta \sum_a \pi_\theta(a)",
            "= 0",
            r"= \sum_a \nabla_\theta \log \pi_\theta(a)",
        ),
        (
            "For policies,",
            r"D_{KL}(\pi(\cdot|x) \| q(\cdot|x))",
            r"= \sum_y \pi(y|x) \log \frac{\pi(y|x)}{q(y|x)}",
            r"= \sum_y q(y|x) \log \frac{\pi(y|x)}{q(y|x)}",
        ),
        ("For events $A$ and $B$,", r"P(A \cup B) + P(A \cap B)", "= P(A) + P(B)", "= 1"),
        (
            r"The event $A$ has $P(A) = 0.2$, $P(B \mid A) = 0.5$ and $P(B \mid A^c) = 0.25$.",
            "2 P(B)",
            "= 0.6",
            "= 0.75",
        ),
        (PAIR, r"\mathbb{E}[\mathbb{E}[Y \mid X]]", r"= \mathbb{E}[Y]", r"= \mathbb{E}[Y \mid X]"),
        (
            PAIR,
            r"\mathrm{Var}(X + Y)",
            r"= \mathrm{Var}(X) + \mathrm{Var}(Y) + 2 \mathrm{Cov}(X, Y)",
            r"= \mathrm{Var}(X) + \mathrm{Var}(Y)",
        ),
        (
            "Let $X$ and $Y$ be independent random variables.",
            "E[XY]",
            "= E[X] E[Y]",
            "= E[X] + E[Y]",
        ),
        (f"{PAIR} $H$ is the entropy.", "H(X, Y)", r"= H(X) + H(Y \mid X)", "= H(X) + H(Y)"),
        (
            SAMPLES,
            r"E[(\sum_{i=1}^n X_i)^2]",
            r"= n \sigma^2 + n^2 \mu^2",
            r"= n \sigma^2 + n \mu^2",
        ),
        (
            CHAIN,
            r"p(z_t \mid z_{1:t-1}) p(z_{t-1})",
            "= p(z_t, z_{t-1})",
            "= p(z_t) p(z_{t-1})",
        ),
        (
            r"The model factorises as $p(a, b, c) = p(a) p(b \mid a) p(c \mid b)$.",
            r"2 p(c \mid a, b)",
            r"= 2 p(c \mid b)",
            r"= 2 p(c \mid a)",
        ),
    ],
)
def test_a_claim_about_any_law_holds_and_its_twin_is_refuted(words, left, right, wrong):
    assert twins(words, left, right, wrong) == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("law", "variance", "wrong"),
    [
        (r"\mathcal{N}(m, s^2)", "s^2", "s^2 + m^2"),
        (r"\mathrm{Bernoulli}(p)", "p (1 - p)", "p"),
        (r"\mathrm{Binomial}(n, p)", "n p (1 - p)", "n p"),
        (r"\mathrm{Poisson}(\lambda)", r"\lambda", r"\lambda^2"),
        (r"\mathrm{Geometric}(p)", "(1 - p) / p^2", "(1 - p) / p"),
        ("U(a, b)", "(b - a)^2 / 12", "(b - a)^2 / 3"),
        (r"\mathrm{Exp}(\lambda)", r"1 / \lambda^2", r"2 / \lambda^2"),
        (r"\mathrm{Gamma}(a, b)", "a / b^2", "a^2 / b^2"),
        (r"\mathrm{Beta}(a, b)", r"\frac{ab}{(a + b)^2 (a + b + 1)}", r"\frac{ab}{(a + b)^2}"),
        (r"\mathrm{Laplace}(m, b)", "2 b^2", "b^2"),
    ],
)
def test_each_named_law_has_its_variance(law, variance, wrong):
    found = twins(rf"Let $X \sim {law}$.", r"\mathrm{Var}(X)", f"= {variance}", f"= {wrong}")
    assert found == ["holds", "refuted"]


def test_a_dirichlet_vector_and_a_class_drawn_from_it():
    words = (
        r"Let $\boldsymbol\pi \sim \mathrm{Dir}(\alpha)$ for $\alpha \in \mathbb{R}^K$, and "
        r"$z \mid \boldsymbol\pi \sim \mathrm{Cat}(\boldsymbol\pi)$."
    )
    found = twins(words, r"P(z = k) \sum_j \alpha_j", r"= \alpha_k", r"= \alpha_k^2")
    assert found == ["holds", "refuted"]


def test_a_transformed_variable_has_the_law_that_is_claimed():
    words = r"Let $\epsilon \sim \mathcal{N}(0, 1)$, and $z = \mu + \sigma \epsilon$."
    found = twins(
        words, "z", r"\sim \mathcal{N}(\mu, \sigma^2)", r"\sim \mathcal{N}(\mu, 2\sigma^2)"
    )
    assert found == ["holds", "refuted"]


@pytest.mark.parametrize(
    ("words", "claim", "advice"),
    [
        ("For any density,", r"p(x)^2 \le p(x)", "finitely many values"),
        (r"Let $X \sim \mathrm{Exp}(\theta)$. Then", r"E[X] = \theta", "scale"),
        (
            "For any distribution,",
            r"2 p(z_t \mid z_{1:t-1}) = 2 p(z_t \mid z_{t-1})",
            "Markov chain",
        ),
        ("Let $X$ be a Student random variable. Then", "E[X^3] = 3 E[X]", "student law"),
    ],
)
def test_what_needs_more_than_the_note_says_is_inconclusive_and_says_what(words, claim, advice):
    (link,) = check(f"{words}\n$${claim}$$\n").claims
    assert link.report.verdict == "inconclusive"
    assert advice in link.report.reason


def test_what_is_true_only_of_normal_laws_does_not_hold_for_any_law():
    words = r"Let $X$ be a random variable with mean $0$ and variance $1$."
    assert verdicts(f"{words} Then\n$$E[X^4] + 1 = 4 E[X^2]$$\n") == ["refuted"]


def test_independence_that_is_supposed_later_does_not_mend_an_earlier_link():
    claim = "$$E[XY] = E[X] E[Y]$$"
    text = f"{PAIR}\n{claim}\n\nNow suppose that $X$ and $Y$ are independent. Then\n{claim}\n"
    assert verdicts(text) == ["refuted", "holds"]


def test_uncorrelated_variables_are_not_taken_for_independent_ones():
    words = "Let $X$ and $Y$ be uncorrelated random variables. Then\n"
    assert verdicts(words + "$$E[XY] = E[X] E[Y]$$\n") == ["holds"]
    result = check(words + "$$E[X^2 Y^2] = E[X^2] E[Y^2]$$\n")
    assert not result.claims
    assert "uncorrelated" in result.unread[0].message


def test_a_counterexample_shows_its_law_in_fractions():
    (link,) = check("For any distribution,\n$$\\sum_x p(x, z) = \\sum_x p(z \\mid x)$$\n").claims
    assert "[[1/4, 1/4], [1/4, 1/4]]" in link.report.counterexample.remark


@pytest.mark.parametrize(("log", "verdict"), [(r"\log", "holds"), ("", "refuted")])
def test_the_parameter_of_a_law_makes_no_sample_of_it(log, verdict):
    text = (
        r"Let $k \in \{1, \dots, K\}$ and $w \in \mathbb{R}^d$, with a distribution $q_w(k)$. "
        rf"$$\sum_k \nabla_w q_w(k) \, k = \mathbb{{E}}_{{k \sim q_w}}[k \nabla_w {log} q_w(k)]$$"
    )
    assert verdicts(text) == [verdict]


def test_a_starred_variable_need_not_have_the_law_of_the_plain_one():
    assert verdicts(r"$$2 P(Y \le t) = P(Y \le t) + P(Y \le t)$$") == ["holds"]
    assert verdicts(r"$$2 P(Y^* \le t) = P(Y \le t) + P(Y \le t)$$") == ["refuted"]
    assert verdicts(r"$$P(Y^* \le t) = P(Y \le t)$$") == ["inconclusive"]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (
            r"P(A_1 \cup A_2) = P(A_1) + P(A_2) - P(A_1 \cap A_2)",
            r"P(A_1 \cup A_2) = P(A_1) + P(A_2) - P(A_1)",
        ),
        (r"P(A_1 \cap A_2) = P(A_1) P(A_2 | A_1)", r"P(A_1 \cap A_2) = P(A_1)"),
        (
            r"P(A_i \cup A_j) = P(A_i) + P(A_j) - P(A_i \cap A_j)",
            r"P(A_i \cup A_j) = P(A_i) + P(A_j) + P(A_i \cap A_j)",
        ),
        (r"P(A \cap B) + P(A' \cap B) = P(B)", r"P(A \cap B) - P(A' \cap B) = P(B)"),
        (
            "P(B) = P(B|A_1) P(A_1) + P(B|A_2) P(A_2) + P(B|A_3) P(A_3)",
            "P(B) = P(B|A_1) P(A_1) + P(B|A_2) P(A_2) - P(B|A_3) P(A_3)",
        ),
        ("E[X + X^*] = E[X] + E[X^*]", "E[X X^*] = E[X^2]"),
        ("E[X^{(1)} + X^{(2)}] = E[X^{(1)}] + E[X^{(2)}]", "E[X^{(1)} X^{(2)}] = E[(X^{(1)})^2]"),
        ("E[X_a + X_b] = E[X_a] + E[X_b]", "E[X_a X_b] = E[X_a^2]"),
        ("H(X, Y) = H(X) + H(Y|X)", "H(X, Y) = H(X) - H(Y|X)"),
    ],
)
def test_names_that_differ_in_a_mark_are_different_variables(right, wrong):
    assert verdicts(f"$${right}$$") == ["holds"]
    assert verdicts(f"$${wrong}$$") == ["refuted"]


@pytest.mark.parametrize("claim", ["E[X_{ij} X_{ik}] = E[X_{ij}^2]", "g(x, y) = g(x)"])
def test_what_was_not_told_apart_does_not_hold(claim):
    assert "holds" not in verdicts(f"$${claim}$$")


def test_a_predictive_density_rests_on_an_independence():
    text = r"$$p(x | y) = \int p(x | \theta) @ d\theta$$"
    assert verdicts(text.replace("@", r"p(\theta | y)")) == ["inconclusive"]
    assert verdicts(text.replace("@", r"p(\theta | y) p(y)")) == ["refuted"]


def test_a_law_that_cannot_be_formed_says_why():
    text = r"Let $a \in \mathbb{R}^p$, $b \in \mathbb{R}^q$ and $X \sim \mathcal{N}(a, I_p)$. Then"
    (remark,) = check(text + r"$$2X \sim \mathcal{N}(b, I_q)$$").unread
    assert remark.message.startswith("cannot add a column of p entries")


def test_limits_from_zero_may_say_where_a_variable_lies():
    note = r"$$\int_0^1 p(x \mid \theta) p(\theta) d\theta = @$$"
    (claim,) = check(note.replace("@", "p(x)")).claims
    assert claim.report.verdict == "holds"
    assert r"this holds if \theta lies between 0 and 1" in claim.report.warnings
    assert verdicts(note.replace("@", "2 p(x)")) == ["refuted"]


def test_limits_count_where_the_variable_is_also_summed_over():
    words = r"Let $c \in \mathbb{R}$, and let $X$ have density $p(x)$, or $\sum_x p(x) = 1$."
    whole = r"$$\sum_x x^2 p(x) - \sum_x x^2 p(x) + \int_{-\infty}^\infty x p(x) dx"
    upper, lower = r"\int_c^\infty x p(x) dx", r"\int_{-\infty}^c x p(x) dx"
    assert verdicts(f"{words} {whole} = {upper} + {lower}$$")[-1] == "holds"
    assert verdicts(f"{words} {whole} = {upper}$$")[-1] != "holds"


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("Let $X$ have density $p$.", "holds"),
        ("Let $X$ be a real random variable with density $p$.", "refuted"),
    ],
)
def test_a_real_variable_is_not_taken_to_lie_between_the_limits(words, verdict):
    assert verdicts(words + r"$$\int_0^\infty x p(x) dx = E[X]$$") == [verdict]


def test_a_mean_that_is_spelled_out_as_an_integral_is_no_value_for_it():
    text = r"$$E(X) = \int_1^\infty x \frac{1}{x^2} dx$$ $$E(2X + 1) = @$$"
    for right, verdict in (("2 E(X) + 1", "holds"), ("2 E(X) - 1", "refuted")):
        assert check(text.replace("@", right)).claims[-1].report.verdict == verdict


def test_a_letter_that_is_summed_over_is_no_event():
    text = r"Events have $P(\Omega) = 1$. $$\frac{P(X, Y)}{P(Y)} = \frac{P(X) P(Y | X)}{@}$$"
    for total, verdict in ((r"P(X') P(Y | X')", "holds"), (r"P(Y | X')", "refuted")):
        assert check(text.replace("@", r"\sum_{X'} " + total)).claims[-1].report.verdict == verdict
