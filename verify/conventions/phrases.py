"""The phrases in which authors describe a symbol, and what each says of it."""

from __future__ import annotations

from enum import Enum

from verify.conventions.words import Phrase, phrases


class Trait(Enum):
    """Each value completes the sentence "x ..."."""

    SCALAR = "is a number"
    VECTOR = "is a vector"
    MATRIX = "is a matrix"
    FUNCTION = "is a function"
    ROW = "is a row"
    SQUARE = "is square"
    REAL = "is real"
    GENERAL = "is arbitrary"
    CONSTANT = "is a constant"
    WHOLE = "is a whole number"
    BINARY = "is 0 or 1"
    SPIN = "is -1 or 1"
    POSITIVE = "is positive"
    NON_NEGATIVE = "is not negative"
    NEGATIVE = "is negative"
    NON_POSITIVE = "is not positive"
    PROBABILITY = "lies between 0 and 1"
    NONZERO = "is not zero"
    UNIT = "has length one"
    UNIT_COLUMNS = "has columns of length one"
    ONE_HOT = "is one-hot"
    ONE_HOT_COLUMNS = "has one-hot columns"
    SUMS_TO_ONE = "sums to one"
    COLUMNS_SUM_TO_ONE = "has columns that sum to one"
    SUMS_TO_ZERO = "sums to zero"
    COLUMNS_SUM_TO_ZERO = "has columns that sum to zero"
    SYMMETRIC = "is symmetric"
    SKEW = "is skew-symmetric"
    SEMIDEFINITE = "is positive semidefinite"
    DEFINITE = "is positive definite"
    COVARIANCE = "is a covariance"
    DIAGONAL = "is diagonal"
    POSITIVE_DIAGONAL = "has a positive diagonal"
    LOWER = "is lower triangular"
    UPPER = "is upper triangular"
    INVERTIBLE = "is invertible"
    FULL_RANK = "has full rank"
    FULL_COLUMN_RANK = "has full column rank"
    FULL_ROW_RANK = "has full row rank"
    ORTHOGONAL = "is orthogonal"
    ORTHONORMAL = "is orthonormal"
    ORTHONORMAL_COLUMNS = "has orthonormal columns"
    ORTHONORMAL_ROWS = "has orthonormal rows"
    ROTATION = "is a rotation"
    PERMUTATION = "is a permutation matrix"
    IDEMPOTENT = "is idempotent"
    CONVEX = "is convex"
    CONCAVE = "is concave"
    SMOOTH = "has a Lipschitz gradient"
    LIPSCHITZ = "is Lipschitz"
    STRONGLY_CONVEX = "is strongly convex"
    COMPLEX = "is complex"
    UNKNOWN = "has a property that cannot be drawn"


T = Trait
RANKS = {T.SCALAR: 0, T.VECTOR: 1, T.MATRIX: 2}
# These say what kind of thing a name is. The others narrow its values.
KINDS = frozenset({*RANKS, T.FUNCTION, T.ROW, T.SQUARE, T.REAL, T.GENERAL, T.CONSTANT})

_IMPLIES = {
    T.ROW: {T.VECTOR},
    T.SQUARE: {T.MATRIX},
    T.SYMMETRIC: {T.SQUARE},
    T.SKEW: {T.SQUARE},
    T.SEMIDEFINITE: {T.SYMMETRIC},
    T.DEFINITE: {T.SEMIDEFINITE, T.INVERTIBLE},
    T.DIAGONAL: {T.SYMMETRIC},
    T.LOWER: {T.SQUARE},
    T.UPPER: {T.SQUARE},
    T.ROTATION: {T.ORTHOGONAL, T.SQUARE},
    T.PERMUTATION: {T.ORTHOGONAL, T.SQUARE},
    T.IDEMPOTENT: {T.SQUARE},
    T.STRONGLY_CONVEX: {T.CONVEX},
    T.POSITIVE: {T.NON_NEGATIVE},
    T.NEGATIVE: {T.NON_POSITIVE},
    T.PROBABILITY: {T.NON_NEGATIVE},
    **{
        trait: {T.MATRIX}
        for trait in (
            *(T.FULL_RANK, T.FULL_COLUMN_RANK, T.FULL_ROW_RANK, T.POSITIVE_DIAGONAL),
            *(T.ORTHONORMAL_COLUMNS, T.ORTHONORMAL_ROWS, T.UNIT_COLUMNS, T.ONE_HOT_COLUMNS),
            *(T.COLUMNS_SUM_TO_ONE, T.COLUMNS_SUM_TO_ZERO),
        )
    },
}
CURVATURES = frozenset({T.CONVEX, T.CONCAVE, T.SMOOTH, T.LIPSCHITZ, T.STRONGLY_CONVEX})
# These follow the name of their constant, as in "L-smooth".
WITH_A_CONSTANT = {
    **dict.fromkeys(phrases("smooth, lipschitz continuous/ gradient/gradients"), T.SMOOTH),
    **dict.fromkeys(phrases("lipschitz continuous/"), T.LIPSCHITZ),
    ("strongly", "convex"): T.STRONGLY_CONVEX,
}
# What is said later replaces the other of a pair.
OPPOSITES = (
    {T.SYMMETRIC, T.SKEW},
    {T.LOWER, T.UPPER},
    {T.REAL, T.COMPLEX},
    {T.SUMS_TO_ONE, T.SUMS_TO_ZERO},
    {T.BINARY, T.SPIN},
)


def implied(*traits: Trait) -> frozenset[Trait]:
    """The traits, and all that follow from them."""
    return frozenset(traits).union(*(implied(*_IMPLIES.get(trait, ())) for trait in traits))


_DESCRIPTIONS: dict[str, tuple[Trait, ...]] = {
    "scalar/scalars, number/numbers, scalar valued, 标量": (T.SCALAR,),
    "reals, 实数": (T.SCALAR, T.REAL),
    "vector/vectors, column vector/vectors, vector valued, 向量, 列向量": (T.VECTOR,),
    "row vector/vectors, 行向量": (T.ROW,),
    "matrix/matrices, linear map/maps/operator/transformation, 矩阵": (T.MATRIX,),
    "square matrix/matrices, square, 方阵": (T.SQUARE,),
    "function/functions, map/maps, nonlinearity, non linearity, smooth, differentiable, 函数": (
        T.FUNCTION,
    ),
    "real, real valued, of either/any sign, either/any sign": (T.REAL,),
    "arbitrary, general, generic, unconstrained, unrestricted, 任意": (T.GENERAL,),
    "constant/constants, fixed, 常数": (T.CONSTANT,),
    "integer/integers, whole number/numbers, integer valued, 整数": (T.WHOLE,),
    "natural number/numbers, 正整数": (T.WHOLE, T.POSITIVE),
    "binary, boolean, 0 or 1, zero or one, 0 1, bit/bits": (T.BINARY,),
    "1 or minusone, minusone or 1, plus or minus one/1": (T.SPIN,),
    "positive, positivity, greater/larger than zero/0, above zero, 正数, 正实数": (T.POSITIVE,),
    "non/not negative, nonnegative, nonnegativity, at least zero/0, 非负": (T.NON_NEGATIVE,),
    "negative, less than zero/0": (T.NEGATIVE,),
    "non positive, nonpositive": (T.NON_POSITIVE,),
    "between 0/zero and 1/one, in the unit interval": (T.PROBABILITY,),
    "non zero, nonzero, not zero, different from zero, 非零": (T.NONZERO,),
    """unit, unit norm/length/magnitude, unit euclidean norm/length, norm/length/magnitude one/1,
    normalised/normalized/scaled/rescaled to have/ unit norm/length,
    normalised/normalized/scaled/rescaled to have/ norm/length one/1,
    on the unit sphere/circle, 单位向量""": (T.UNIT,),
    "one hot, onehot, one/1 of k, 独热": (T.ONE_HOT,),
    """probability vector/vectors, vector/vectors of probabilities, stochastic vector,
    in/on the probability/unit/standard/ simplex, 概率向量""": (
        T.VECTOR,
        T.SUMS_TO_ONE,
        T.NON_NEGATIVE,
    ),
    "probability/categorical/discrete distribution/distributions, distribution over, pmf": (
        T.SUMS_TO_ONE,
        T.NON_NEGATIVE,
    ),
    "sum/sums/summing/add/adds/adding up/ to one/1/unity, sum/total one/1, 和为1": (T.SUMS_TO_ONE,),
    "row/right stochastic, stochastic matrix/matrices": (T.MATRIX, T.SUMS_TO_ONE, T.NON_NEGATIVE),
    "column/left stochastic": (T.COLUMNS_SUM_TO_ONE, T.NON_NEGATIVE),
    "sum/sums/summing/add/adds/adding up/ to zero/0, zero sum": (T.SUMS_TO_ZERO,),
    "symmetric, symmetry, self adjoint, hermitian, 对称": (T.SYMMETRIC,),
    """skew/anti symmetric/symmetry, antisymmetric, antisymmetry, skew, 反对称""": (T.SKEW,),
    """positive semidefinite, positive semi definite, semidefinite, semi definite, psd,
    non negative definite, nonnegative definite, 半正定""": (T.SEMIDEFINITE,),
    "positive definite/definiteness, definite, definiteness, spd, pd, 正定": (T.DEFINITE,),
    "covariance/covariances, precision/inertia/mass matrix/matrices, 协方差": (T.COVARIANCE,),
    "diagonal, 对角": (T.DIAGONAL,),
    "lower triangular": (T.LOWER,),
    "upper triangular": (T.UPPER,),
    "invertible, invertibility, non singular, nonsingular, 可逆, 非奇异": (T.INVERTIBLE,),
    "full rank, 满秩": (T.FULL_RANK,),
    "full column rank, 列满秩": (T.FULL_COLUMN_RANK,),
    "full row rank, 行满秩": (T.FULL_ROW_RANK,),
    "orthogonal, orthogonality, unitary, perpendicular, 正交": (T.ORTHOGONAL,),
    "orthonormal, orthonormality": (T.ORTHONORMAL,),
    "rotation matrix/matrices, proper rotation, special orthogonal, 旋转矩阵": (T.ROTATION,),
    "permutation matrix/matrices": (T.PERMUTATION,),
    "idempotent, oblique projection/projector, 幂等": (T.IDEMPOTENT,),
    "orthogonal projection/projector/projections/projectors": (T.IDEMPOTENT, T.SYMMETRIC),
    "projection matrix/matrices, projector": (T.IDEMPOTENT, T.UNKNOWN),
    "complex, complex valued, imaginary, imaginary unit, 复数": (T.COMPLEX,),
    "convex, convexity": (T.CONVEX,),
    "concave, concavity": (T.CONCAVE,),
    # We know these for conditions, and cannot draw their members.
    """singular, nilpotent, involutory, involution, toeplitz, circulant, hankel, tridiagonal,
    triangular, banded, block diagonal, doubly stochastic, negative definite/semidefinite,
    negative semi definite, rank one/1/two/deficient, low rank, traceless, trace free,
    zero/unit trace/determinant/diagonal/mean/variance, unit lower/upper triangular,
    trace/determinant/mean/variance/sum zero/one/0/1, centred, centered, standardised, standardized,
    whitened, normalised, normalized, even, odd, prime, commute/commutes,
    commuting, parallel, collinear, eigenvector/eigenvectors, eigenvalue/eigenvalues, eigenpair,
    singular value/values/vector/vectors, minimiser/minimizer/maximiser/maximizer, optimal, optimum,
    minimises/minimizes/maximises/maximizes, solves, cholesky,
    factorisation/factorization, decomposition, svd, strongly/strictly convex,
    linear, affine, homogeneous, periodic, harmonic, monotone, increasing, decreasing,
    lipschitz, bounded by/above/below, sorted, equal, identical, proportional, uncorrelated,
    antiderivative, normaliser/normalizer,
    normalising/normalizing/normalisation/normalization constant/constants/factor/factors,
    null space, nullspace, kernel of, column/row space, span, reflection, laplacian, isotropic,
    sample/empirical/their mean/average/variance, centroid, 特征向量, 特征值""": (T.UNKNOWN,),
}
# These say so only as the last noun of a description: a variance, but no variance reduction.
_ROLES: dict[str, tuple[Trait, ...]] = {
    "variance/variances, 方差": (T.NON_NEGATIVE,),
    "standard deviation/deviations, 标准差": (T.POSITIVE,),
    "probability/probabilities, 概率": (T.PROBABILITY,),
    "rotation/rotations": (T.ROTATION,),
    "solution, root/roots, inverse/inverses, pseudoinverse, transpose, square root": (T.UNKNOWN,),
}


def _table(listings: dict[str, tuple[Trait, ...]]) -> dict[Phrase, frozenset[Trait]]:
    return {p: frozenset(traits) for listing, traits in listings.items() for p in phrases(listing)}


DESCRIPTIONS, ROLES = _table(_DESCRIPTIONS), _table(_ROLES)


class Part(Enum):
    """Of an array. The value lists its names."""

    ENTRIES = "entry/entries, element/elements, component/components, coordinates, values"
    ROWS = "row/rows"
    COLUMNS = "column/columns"
    DIAGONAL = "diagonal entries/elements/entry/values, diagonal"
    EIGENVALUES = "eigenvalue/eigenvalues"


PARTS = {phrase: part for part in Part for phrase in phrases(part.value)}

_OF_ENTRIES = (
    *(T.REAL, T.COMPLEX, T.WHOLE, T.BINARY, T.SPIN, T.PROBABILITY),
    *(T.POSITIVE, T.NON_NEGATIVE, T.NEGATIVE, T.NON_POSITIVE),
)
# What it says of the whole array that a part of it has a trait.
OF_PARTS: dict[tuple[Part, Trait], Trait] = {
    **{(part, t): t for part in (Part.ENTRIES, Part.ROWS, Part.COLUMNS) for t in _OF_ENTRIES},
    **{(Part.ENTRIES, t): t for t in (T.SUMS_TO_ONE, T.SUMS_TO_ZERO)},
    **{(Part.ROWS, t): t for t in (T.SUMS_TO_ONE, T.SUMS_TO_ZERO, T.UNIT, T.ONE_HOT)},
    (Part.ROWS, T.ORTHONORMAL): T.ORTHONORMAL_ROWS,
    (Part.COLUMNS, T.ORTHONORMAL): T.ORTHONORMAL_COLUMNS,
    (Part.COLUMNS, T.SUMS_TO_ONE): T.COLUMNS_SUM_TO_ONE,
    (Part.COLUMNS, T.SUMS_TO_ZERO): T.COLUMNS_SUM_TO_ZERO,
    (Part.COLUMNS, T.UNIT): T.UNIT_COLUMNS,
    (Part.COLUMNS, T.ONE_HOT): T.ONE_HOT_COLUMNS,
    (Part.DIAGONAL, T.POSITIVE): T.POSITIVE_DIAGONAL,
    (Part.DIAGONAL, T.NONZERO): T.INVERTIBLE,
    (Part.DIAGONAL, T.REAL): T.REAL,
    (Part.EIGENVALUES, T.REAL): T.REAL,
}
ORDINALS = {"first": 0, "former": 0, "second": 1, "latter": 1}
PROPERTIES = phrases(
    """symmetry, antisymmetry, skew/anti symmetry, positivity, nonnegativity, invertibility,
    positive definiteness, definiteness, orthogonality, orthonormality"""
)
INDEPENDENT = phrases("linearly independent, independent")
OF_INDEPENDENT = {Part.COLUMNS: T.FULL_COLUMN_RANK, Part.ROWS: T.FULL_ROW_RANK}

# Before these nouns an adjective says nothing of the values: a positive example, a unit cost.
CATEGORIES = phrases(
    """example/examples, sample/samples, class/classes, pair/pairs, phase, part, log, word/words,
    item/items, gradient, likelihood, entropy, key/keys, set, case, term/terms, cross, loss, error,
    layer/layers, expert/experts, model, head/heads,
    classifier, classification, regression, product, direction"""
)
# "The X of $a$" is a definition in words.
DERIVED = phrases(
    """mean, average, sum, total, gradient, derivative, jacobian, hessian, norm, length, magnitude,
    distance, angle, determinant, trace, product, difference, ratio, square, cube, root, inverse,
    transpose, negative, diagonal, projection, component, entry, element, row, column, logarithm,
    log, exponential, maximum, minimum, variance, rank, image, part, factor, complement, reciprocal,
    orthogonal, perpendicular, parallel, equal, proportional, eigenvector/eigenvectors,
    eigenvalue/eigenvalues, commute/commutes, multiple, conjugate, version, less, greater,
    smaller, larger, bigger"""
)
# These leave a name free, where other unknown words may hide a condition.
HARMLESS = phrases(
    """given, known, unknown, small, large, big, tiny, learned, learnt, learnable, trainable, free,
    gaussian, euclidean, continuous, continuously, twice, finite, independent, dense, sparse,
    rectangular, wide, tall, random, observed, shared, used, called, defined, applied, taken, new,
    chosen, stored, computed, available, present, irrelevant, unchanged, before, above, usual,
    elementwise, entrywise, componentwise, pointwise, element, wise, valued, dimensional, data,
    possibly, typically, usually, very, sufficiently, enough, well, same, different, distinct,
    input/inputs, output/outputs, parameter/parameters, variable/variables, weights, anything, less,
    greater, smaller, larger, bigger"""
)
ENTRIES = phrases("probabilities, values, weights, scores, logits")
SIZE_WORDS = phrases("size, shape, dimension/dimensions, length, order")
DIMENSIONAL = phrases("dimensional, dimensions, dim, d, entries, components, elements, classes")
# These may follow the name of a formula: the logistic function, but no logistic loss.
FORMULA_NOUNS = phrases("function, activation, nonlinearity, matrix, vector, operator, step, map")

# A name that is described so has this formula, in which @ and ~ are arguments, and # is a size.
FORMULAS: dict[Phrase, str] = {
    phrase: formula
    for listing, formula in {
        "logistic, sigmoid, logistic sigmoid, expit, inverse logit": r"\frac{1}{1 + \exp(-@)}",
        "euler's number, base of the natural logarithm": r"\exp(1)",
        "beta function": r"\frac{\Gamma(@) \Gamma(~)}{\Gamma(@ + ~)}",
        "digamma": r"\operatorname{digamma}(@)",
        "softplus": r"\log(1 + \exp(@))",
        "relu, rectifier, rectified linear unit/": r"\max(@, 0)",
        "hyperbolic tangent, tanh": r"\tanh(@)",
        "logit function": r"\log \frac{@}{1 - @}",
        "softmax": r"\operatorname{softmax}(@)",
        "log sum exp, logsumexp": r"\operatorname{logsumexp}(@)",
        "heaviside, unit step": r"\mathbb{1}[@ > 0]",
        "standard normal/gaussian density/pdf": r"\mathcal{N}(@; 0, 1)",
        """standard normal/gaussian cdf/cumulative, standard normal/gaussian distribution function
        """: r"\frac{1 + \erf(@ / \sqrt{2})}{2}",
        "identity function/map/activation": "@",
        "identity, unit matrix, 单位矩阵, 单位阵": r"\mathbb{I}#",
        "vector/column of all/ ones, all ones/one column/ vector, ones vector": r"\mathbb{1}#",
        "matrix of all/ ones, all ones/one matrix": r"\mathbb{1}# \mathbb{1}#^\top",
        "standard/canonical basis/unit vector/vectors, coordinate vector": r"\mathbf{e}#",
    }.items()
    for phrase in phrases(listing)
}
LOGISTIC = ("logistic", "sigmoid")
SYMMETRY = (
    "svd",
    "singular value",
    "奇异值",
    "symmetr",
    "covariance",
    "hessian",
    "definite",
    "kernel",
    "gram",
    "对称",
)  # in a word
SPREADING = ("add", "broadcast", "subtract", "bias")  # open a word
