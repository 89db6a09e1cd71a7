"""The small words that say how a formula or a description is put forward."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto
from functools import cache

Phrase = tuple[str, ...]

_WORD = re.compile(
    r"(?i:(?:[a-z]\.){2,}|\b(?:eqs?|eqn|fig|sec|thm|cf|vs|resp|def|ch|approx)\.)"
    r"|[A-Za-zÀ-ž]+(?:['’][a-z]+)?|\d+(?:\.\d+)?|[\u4e00-\u9fff]|[.,;:!?()×。，；：（）、]"
)
_PLAIN = str.maketrans("。，；：（）、’!?", ".,;:(),'..")
_SPELLED_OUT = {"can't": "can not", "cannot": "can not", "won't": "will not", "let's": "let us"}


def words_in(text: str, start: int = 0, end: int | None = None) -> list[tuple[str, int, int]]:
    """Words and punctuation in lower case, with their spans. Hyphens part words."""
    found = []
    for match in _WORD.finditer(text, start, len(text) if end is None else end):
        word = match[0].lower().translate(_PLAIN)
        word = _SPELLED_OUT.get(word, word).replace("n't", " not").replace("'re", " are")
        word = re.sub(r"^(it|that)'s$", r"\1 is", word).replace("'ll", " will")
        word = word.replace(".", "") if word[0].isalpha() else word
        found += [(part, *match.span()) for part in word.split()]
    return found


def phrases(listing: str) -> frozenset[Phrase]:
    """Phrases are parted by commas, and `a/b` stands for either word."""
    found: set[Phrase] = set()
    for phrase in filter(str.strip, listing.split(",")):
        options: list[Phrase] = [()]
        for choice in phrase.split():
            parts = [tuple(w for w, _, _ in words_in(word)) for word in choice.split("/")]
            options = [option + part for option in options for part in parts]
        found.update(options)
    return frozenset(found - {()})


class Cue(Enum):
    INTRODUCING = auto()  # gives a name its meaning
    CHOOSING = auto()  # gives a free name a value
    SUPPOSING = auto()  # for the rest of the section
    CONDITIONAL = auto()  # for the rest of the sentence
    RANGING = auto()  # introduces a new name, and is a condition on an old one
    MEANWHILE = auto()  # is conditional only where it opens a sentence
    GIVEN = auto()  # introduces only where it opens a sentence
    CONTRASTING = auto()
    CONSTRAINING = auto()
    EXISTING = auto()  # a formula is claimed for some value of a name, and not for all
    EXPLAINING = auto()  # looks back to the formula before it
    REASONING = auto()
    CONCLUDING = auto()
    CONTINUING = auto()  # opens a sentence that stays under the condition of the last
    REWRITING = auto()  # the formula restates what is already defined
    DEFINING = auto()  # the formula may give a sign a new meaning
    NAMING = auto()  # the formula is what the words before it name
    CONNECTING = auto()  # between two statements of one display
    OTHERWISE = auto()
    ARRIVING = auto()  # at a formula, which may be another form of the last or a new result
    AFRESH = auto()  # a name drops what was said of it before
    INSTEAD = auto()
    KIND = auto()  # a noun for what sort of thing a name is
    MATRICES = auto()
    STANDING_FOR = auto()  # "write σ for"
    BESIDES = auto()  # a name keeps it
    LASTING = auto()  # a supposition outlives its section
    HERE = auto()
    ONWARD = auto()  # and does not reach back
    ASIDE = auto()  # may stand between a cue and what it governs
    IN_GENERAL = auto()  # ends suppositions
    LIFTING = auto()  # ends a supposition that it names
    SOLVING = auto()  # the equations that follow are no identities
    EQUATION = auto()  # names a formula that picks out points, and is no identity
    POSING = auto()  # stands directly before such a formula
    SEEKING = auto()  # its sentence asks where a formula is true
    DISOWNING = auto()  # its sentence does not assert its formula
    NEGLECTING = auto()  # its sentence leaves something out of its formula
    EXPANDING = auto()  # does so too, unless the formula shows a remainder
    NARROWING = auto()  # its sentence claims its formula in some cases only
    TELLING = auto()  # a property that makes a step true which is no identity
    TELLING_OF_A_LAW = auto()  # does so for a step with a moment or a probability
    USING = auto()  # an equation in its sentence may be the reason for the step before
    APPEALING = auto()  # to a fact that lets a step drop or replace a term
    SUBSTITUTING = auto()
    ALTERING = auto()  # leads to another version of a formula
    RECASTING = auto()  # labels the same formula in another form
    ZERO = auto()
    HOLDING = auto()
    FIXED = auto()
    LOCAL = auto()  # a derivative holds the other inputs of its formula fixed
    OTHERS = auto()
    LOSS = auto()
    DEPENDING = auto()  # leads to what a loss is a function of
    UPSTREAM = auto()
    RESPECT = auto()  # leads to the variable of a derivative
    BACKWARD = auto()  # in such a note dx is a gradient
    DIFFERENTIAL = auto()  # and in such a note it is not
    SUMMATION = auto()  # repeated indices are summed
    NUMERATOR = auto()
    DENOMINATOR = auto()
    JACOBIAN = auto()
    TO_ROWS = auto()  # a vector is added to each row
    TO_COLUMNS = auto()
    BY_COLUMNS = auto()  # a softmax is taken so
    LOOSELY = auto()  # an equation is meant up to a constant
    VARYING = auto()  # leads to the variable of a proportionality
    POSSIBLY = auto()
    CONSTANT = auto()  # stands in a formula for any constant
    NOTATION = auto()  # heads a section that declares names for the whole note
    PART = auto()  # heads a part of a section
    PROOF = auto()
    ANSWER = auto()
    EXCEPTING = auto()
    FAILING = auto()  # follows a formula that is not so
    ASKING = auto()
    SOMETIMES = auto()  # leads to a formula that is so in some cases, or nearly
    CONVERSE = auto()  # a proof leaves what its theorem supposes
    REARRANGING = auto()  # leads from one equation to the next
    DENYING = auto()
    EVERY = auto()
    ARTICLE = auto()
    COPULA = auto()
    HAVING = auto()
    PREPOSITION = auto()
    JOINING = auto()
    FILLER = auto()  # may stand anywhere in a description, and says nothing


_CUES = {
    Cue.INTRODUCING: """let, consider, take, fix, given, define, defining, put, write, writing,
        denote, denoting, call, introduce, introducing, pick, choose, start with, reuse, redefine,
        for any/all/every/each, 设, 令, 记, 定义""",
    Cue.CHOOSING: """set, setting, take, taking, choose, choosing, pick, picking, put, putting,
        substitute, substituting, plug in, plugging in, letting, try, 取, 令""",
    Cue.SUPPOSING: """suppose, supposing, assume, assuming, assumed, assumption/assumptions,
        special/particular case, specialise/specialize/specialising/specializing,
        restrict/restricting/restricted, require, impose, 假设, 假定""",
    Cue.CONDITIONAL: """if, when, whenever, provided, unless, as/so long as, in case,
        in/for the case, case 1/2/3/4/i/ii/iii, 当, 若, 如果""",
    Cue.RANGING: "for, at, evaluated at, 对, 对于, 在",
    Cue.MEANWHILE: "while, once",
    Cue.GIVEN: "with",
    Cue.CONTRASTING: "whereas, while",
    Cue.EXISTING: "there exist/exists, there is/are some, for some, we can find/choose, 存在",
    Cue.CONSTRAINING: """such that, subject to, s.t., satisfying, satisfies, satisfy, obeys, obey,
        obeying, constraint/constraints, constraint/constraints is/are, condition/conditions,
        with/have/has the property, for which, we need/want/require,
        normalised/normalized so that, 满足, 使得, 约束""",
    Cue.EXPLAINING: """where, with, here, in which, in this formula/expression/equation, above,
        this/which holds, this/which is valid/true, valid, 其中, 这里""",
    Cue.REASONING: """since, because, as, by, using, from, recall, recalling, note, remember, use,
        used, 因为, 由于, 由""",
    Cue.CONCLUDING: """then, so, hence, thus, therefore, consequently, it follows, implies, means,
        shows, show, prove, proves, we have/get/obtain/find/see/conclude, 则, 所以, 因此, 那么""",
    Cue.CONTINUING: """then, so, hence, thus, therefore, consequently, it follows, this, that,
        in this/that case, and, substituting, plugging, expanding, indeed, 则, 所以, 此时""",
    Cue.REWRITING: """expand/expanding/expands/expanded, rewrite/rewriting/rewritten, written,
        simplify/simplifying/simplifies, becomes, reduces, gives, yields, recall, again,
        substituting, equivalently, then, so, hence, thus, therefore, get, obtain, collecting,
        can/may write, rearranging, factor/factoring, in terms of, also, leaving, leaves, left with,
        it/this/which reads,
        展开, 化简, 可得, 得到, 代入""",
    Cue.ARRIVING: "get, obtain, again, also, 可得, 得到",
    Cue.DEFINING: "define, defines, defined, defining, operation, 定义, 运算",
    Cue.NAMING: "given/defined by/as, reads, of the form",
    Cue.CONNECTING: "and, where, with, so, thus, therefore, hence, then, i.e., 其, 且, 和, 而",
    Cue.OTHERWISE: "otherwise, other, else, elsewhere, o.w., ow, 其他, 其它, 否则",
    Cue.AFRESH: """now, next, instead, this time, another, new, second, different, reuse, redefine,
        from here/now on, in this section/part/example/problem/exercise""",
    Cue.INSTEAD: "instead",
    Cue.KIND: "matrix, matrices, vector/vectors, number/numbers, scalar/scalars, function",
    Cue.MATRICES: "matrix, matrices, 矩阵",
    Cue.STANDING_FOR: "write, writing, use, using",
    Cue.BESIDES: """also, further, furthermore, moreover, additionally, in addition, too, as well,
        still, again, same, as before/above, on top""",
    Cue.LASTING: """throughout, from here/now on, henceforth, hereafter, for/in the rest/remainder,
        in what follows, always, everywhere, in the sequel""",
    Cue.HERE: "here, now, in this section/part/case/example/setting",
    Cue.ONWARD: "from here/now on, henceforth, hereafter, for/in the rest/remainder",
    Cue.ASIDE: """just/only/ for/in this section/part/example/step/paragraph only/, for now,
        for the/a moment, for the time being, for simplicity/convenience/brevity/concreteness,
        for example/instance, to begin/start with, temporarily, first, next, moreover,
        furthermore, in addition, additionally, without loss of generality""",
    Cue.IN_GENERAL: """in general, general case/setting/situation, more generally, full generality,
        in the other/opposite/remaining case,
        otherwise, back to the/a general/original, return/returning to the/a general/original""",
    Cue.LIFTING: """drop/dropping/dropped, relax/relaxing, remove/removing, lift/lifting, forget,
        abandon, give/giving up, without, no longer""",
    Cue.SOLVING: """solve/solved for, solving, the solution is/of/satisfies, stationary,
        stationarity, critical point/points, first order condition/conditions, optimality,
        at the/a/an/its optimum/minimum/maximum/minimiser/minimizer/equilibrium, equating,
        normal equation/equations, must satisfy/vanish/have, steady state,
        at a/the fixed point,
        为0, 为零, 等于0, 等于零, 解得, 求解""",
    Cue.EQUATION: """equation/equations, system, plane/hyperplane, line, curve, surface, boundary,
        constraint/constraints, condition/conditions, root/roots, solve/solves, solution/solutions,
        satisfy/satisfies, iff, only if, set of, 方程, 平面""",
    Cue.POSING: """set/setting them/both/ equal, set/setting the two expressions/sides/ equal,
        solve, solving, solve/solves/solving the/this equation,
        root/roots/solution/solutions of/to, curve, line, plane, surface, circle, ellipse, parabola,
        hyperbola, sphere, characteristic/indicial/auxiliary equation is/,
        meet/intersect/cross where/when/at, intersect, condition/constraint is,
        解方程, 曲线, 曲面, 直线""",
    Cue.SEEKING: "find all/every, for which/what value/values, how many solutions/roots",
    Cue.DISOWNING: """mistake/mistakes/mistaken/mistakenly, wrong/wrongly, incorrect/incorrectly,
        erroneous/erroneously, fallacy, tempting, tempted, true or false, is/be/are false,
        is it true, not always/generally/necessarily/ true/hold/valid, prove or disprove,
        find/spot the error/errors/flaw, is/are impossible/absurd/nonsense, truth value/values,
        falso, faux/fausse, falsch, sbagliato, 错误, 不成立, 假命题""",
    Cue.NEGLECTING: """to/in/at the/ first/second/leading/lowest order, negligible,
        neglect/neglecting/neglected, ignore/ignoring, omit/omitting,
        dropping/drop/discard/discarding the/ term/terms,
        approximately, approximation, stirling/stirling's/simpson/simpson's, trapezoid/trapezoidal,
        quadrature, midpoint rule, riemann sum,
        for small/large, asymptotically, rounded/rounding up/down, integer division,
        absorb/absorbed/absorbing,
        roughly, linearise/linearize/linearising/linearizing, small angle,
        忽略, 略去, 省略, 近似""",
    Cue.EXPANDING: "taylor/taylor's, maclaurin, 泰勒",
    Cue.NARROWING: """off diagonal, for/to the/all/any other/remaining class/classes/entries/units,
        by symmetry/pythagoras, mean is zero, centred/centered/centring/centering,
        quadrant, on the unit circle/sphere,
        for/on one/a single/ example/sample/observation""",
    Cue.TELLING: """fair, is/are/an/of even/odd, periodic, period, symmetry, skew, mirrored,
        orthogonal/orthogonality/orthonormal, perpendicular, conjugate, eigenvector/eigenvectors,
        nilpotent, triangular, commute/commutes, vanish/vanishes, is/are negative/zero/equal,
        constant returns, conserved, equilibrium, indifferent, impulse, floating point,
        double/single/finite precision, infinitesimal/infinitesimals, semiring,
        homogeneous coordinates, up to scale/whole, 正交, 对称, 奇函数, 偶函数, 周期""",
    Cue.USING: "use/used/uses/using, since, because, recall/recalling, 利用, 用到, 因为",
    Cue.APPEALING: """by/using/use/uses/used/from the/our/this/ previous/above/inductive/induction/
        constraint/constraints/hypothesis/assumption/lemma/proposition/corollary, by induction,
        by the/ definition of,
        vanish/vanishes, term/terms is/are zero, dropping/discarding, in the limit,
        is very/ large/small, same sign, on the boundary, unit circle,
        right triangle, in characteristic, 归纳假设, 引理, 约束条件""",
    Cue.TELLING_OF_A_LAW: """independent/independence/independently, uncorrelated, unrelated, iid,
        identically, exchangeable, mean zero/0, zero mean, unit variance, unbiased, white noise,
        standardised/standardized, normalised/normalized, martingale, brownian, wiener,
        stationary/stationarity, ergodic, exogenous, homoskedastic/homoscedastic, equally likely,
        disjoint, mutually exclusive, 独立, 同分布, 不相关, 均值为, 平稳, 互斥""",
    Cue.SUBSTITUTING: "substitute/substituting, plug/plugging, replace/replacing, inserting, 代入",
    Cue.ALTERING: """version, variant, convention/conventions, alternative/alternatively, instead,
        some/many/most/other authors/books/texts/textbooks/libraries/papers/tutorials/people,
        one of these/two/three, second/other/opposite/best/worst/average case,
        as in the, from here/now on, and now,
        careful, modified, 另一种, 变体, 改进, 改为""",
    Cue.RECASTING: """form, notation, step, rule, result, answer, claim, proof, solution, check,
        final/finally, vector/vectorised/vectorized, matrix, index, componentwise/elementwise,
        compactly, explicitly, equivalent, simplified, factored, closed, 形式, 即, 结果""",
    Cue.ZERO: "to zero/0, equal zero/0",
    Cue.HOLDING: "held, hold, holding, kept, keep, keeping, treat, treating, treated",
    Cue.FIXED: "fixed, constant, constants, frozen",
    Cue.LOCAL: """local/immediate/explicit derivative/derivatives/partial/partials,
        local jacobian/jacobians""",
    Cue.OTHERS: "other, others, else, remaining, later, rest",
    Cue.LOSS: "loss, losses, cost, objective, error function, scalar function, 损失",
    Cue.DEPENDING: "function of, depends/depend/depending only/ on, through, via, computed from",
    Cue.UPSTREAM: """upstream, incoming/output gradient, gradient that arrives, gradient arriving,
        gradient flowing/coming/received, cotangent,
        from/by the next/later/following layer/layers""",
    Cue.RESPECT: "respect to, w.r.t., wrt",
    Cue.BACKWARD: """upstream, backward, backwards, backprop, backpropagation, back propagation,
        adjoint/adjoints, cotangent/cotangents, reverse mode, vjp, incoming gradient, 反向传播""",
    Cue.DIFFERENTIAL: "differential/differentials, perturbation/perturbations, forward mode, 微分",
    Cue.SUMMATION: """einstein, summation convention, repeated index/indices is/are/ summed,
        sum/summation/summing over repeated, repeated index/indices imply/implies""",
    Cue.NUMERATOR: "numerator layout/convention, gradient/gradients is/are/as a/ row, 分子布局",
    Cue.DENOMINATOR: "denominator layout/convention, 分母布局",
    Cue.JACOBIAN: "jacobian/jacobians, 雅可比",
    Cue.TO_ROWS: "to/from each/every row, to/over/across/along all/the/ rows, row wise, rowwise",
    Cue.TO_COLUMNS: "to/from each/every column, to/over/across/along all/the/ columns",
    Cue.BY_COLUMNS: "each/every column, column wise, columnwise, by/per column/columns",
    Cue.LOOSELY: """up to a/an/ additive/ constant/constants,
        dropping/ignoring/omitting the/ additive/ constant/constants""",
    Cue.VARYING: """function of, that depend on, not involve/involving/contain/containing,
        not depend/depending on, independent of, free of, constant in,
        constant/constants with respect to""",
    Cue.POSSIBLY: "may, might, can, could, possibly, perhaps, allowed to",
    Cue.CONSTANT: "const, constant, cst",
    Cue.NOTATION: "notation/notations, symbols, nomenclature, glossary, 符号",
    Cue.PART: """theorem, lemma, proposition, corollary, example, exercise, problem, question, case,
        q, task, part, claim, special/general case""",
    Cue.REARRANGING: """which/this/that implies, implies that, implying, equivalently, rearranging,
        rearranged, rearrange, both sides, simplifies to, 移项, 整理""",
    Cue.PROOF: "proof, beweis, preuve, démonstration, demostración, dimostrazione, 证明",
    Cue.EXCEPTING: """except, except for/at/when/if/where, excluding, other than, if not,
        apart/aside/away from, outside, outside of""",
    Cue.FAILING: "is false, is not true, fails, does not hold",
    Cue.ASKING: "whether, see/check/test/determine/decide/ask/wonder/matter if",
    Cue.SOMETIMES: """sometimes, often, usually, may happen/be that, including, even for/at, near,
        around, close to""",
    Cue.ANSWER: "solution, answer, derivation, 解, 解答, 答案",
    Cue.CONVERSE: """converse/conversely, iff, only if, vice versa, contrapositive, contraposition,
        other/opposite/reverse direction/implication, 反之, 当且仅当""",
    Cue.DENYING: """not, non, no, never, neither, nor, no longer, without, rather than, instead of,
        whether, 不, 非""",
    Cue.EVERY: "any, every, all, each, arbitrary",
    Cue.ARTICLE: """a, an, the, any, every, all, each, some, this, that, these, those, its, their,
        our, your, another, both, two, three, four, several, such""",
    Cue.COPULA: """is, are, be, being, was, were, denote/denotes, stand/stands for, remains, stays,
        lie/lies, live/lives,
        start/starts/begins/serves/acts as,
        represent/represents, form/forms, becomes, as, to be, 是, 为, 表示""",
    Cue.HAVING: "with, has, have, having, whose, 具有",
    Cue.PREPOSITION: """of, for, in, to, from, on, at, between, over, by, under, into, that, which,
        where, when, if, than, per, along, about, via, through, like, except, unlike""",
    Cue.JOINING: "and, or, but, nor, yet, though, although, hence, 且, 和",
    Cue.FILLER: """now, also, still, again, just, only, simply, both, all, each, always, strictly,
        necessarily, itself, here, further, additionally, instead, therefore, indeed, assumed,
        taken, supposed, known, chosen, required, must, will, shall, should, need, needs,
        do, does, either, already, been,
        embedded, merely, completely, otherwise, actually, really, throughout, too, 一个""",
}
CUES = {cue: phrases(listing) for cue, listing in _CUES.items()}


@cache
def _longest(table: frozenset[Phrase]) -> dict[str, int]:
    """The length of the longest phrase that each word starts."""
    return {phrase[0]: len(phrase) for phrase in sorted(table, key=len)}


def starting(words: Sequence[str], at: int, table: frozenset[Phrase]) -> int:
    """The length of the longest phrase of the table that starts at a position, or 0."""
    if at >= len(words) or not (most := _longest(table).get(words[at])):
        return 0
    lengths = range(min(most, len(words) - at), 0, -1)
    return next((n for n in lengths if tuple(words[at : at + n]) in table), 0)


def cue_at(words: Sequence[str], at: int, *cues: Cue) -> int:
    return max(starting(words, at, CUES[cue]) for cue in cues)


def cue_before(words: Sequence[str], end: int, *cues: Cue) -> int:
    """The length of the longest such cue that ends just before a position, or 0."""
    lengths = range(min(end, 6), 0, -1)
    return next(
        (n for n in lengths if any(tuple(words[end - n : end]) in CUES[c] for c in cues)), 0
    )


def has_cue(words: Sequence[str], *cues: Cue) -> bool:
    return any(cue_at(words, at, *cues) for at in range(len(words)))


def plain_words(text: str) -> list[str]:
    return [word for word, _, _ in words_in(text) if word[0].isalnum()]


def opens_with(text: str, *cues: Cue) -> bool:
    return bool(cue_at(plain_words(text), 0, *cues))


def is_cue(text: str, *cues: Cue) -> bool:
    words: Collection[str] = plain_words(text)
    return any(tuple(words) in CUES[cue] for cue in cues)
