"""Requests and replies: one JSON object a line, in each direction."""

import json
import math
import re
from collections.abc import Callable
from itertools import accumulate
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reference.linear.statistics.covariance import Errors
from reference.plain.options.tree_problem import FOR_CLASSES, Criterion

T = TypeVar("T")
Model: TypeAlias = Literal[
    "linear",
    "regression_tree",
    "classification_tree",
    "sgd",
    "nominal_regression_tree",
    "nominal_classification_tree",
    "regression_pruning_path",
    "classification_pruning_path",
    "missing_regression_tree",
    "ridge",
    "robust_linear",
    "streaming_linear",
    "absolute_error_tree",
    "poisson_tree",
    "cost_classification_tree",
    "multiway_regression_tree",
    "multiway_classification_tree",
    "best_side_regression_tree",
    "best_side_classification_tree",
    "surrogate_regression_tree",
    "surrogate_classification_tree",
    "pruned_regression_tree",
    "pruned_classification_tree",
]
Message: TypeAlias = dict[str, Any]
"""A request or a reply as JSON gives it."""
Subject: TypeAlias = Callable[[Message], object]
"""From a request to its reply, or to a `BadReply` that says why there is none."""

MODELS: tuple[Model, ...] = get_args(Model)

LINEAR_MODELS: dict[Model, tuple[str, ...]] = {
    "linear": ("intercept",),
    "ridge": ("intercept", "ridge"),
    "robust_linear": ("intercept", "errors", "clusters", "lags"),
    "streaming_linear": ("intercept", "streams"),
}
"""The models that are solved by least squares, and the names of their parameters."""

FORMAT = 1
"""The version of exported cases, known-failures files and JSON reports."""

MAX_NESTING = 32
"""The depth of a reply's brackets. The protocol itself needs five."""

MAX_PARTS = 250_000
"""The objects and arrays in a reply. Each takes far more room in memory than in text."""

ONE_LINE = "a reply is one object on one line"

_NOT_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^\[\]{}"]+')  # a string, or other text


class BadReply(Exception):
    """The subject gave nothing that can be judged. `kind` groups such failures."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Coefficients(Struct, frozen=True):
    coef: list[float]
    intercept: float | None = None


class Params(Struct, frozen=True):
    """The parameters of every model. A request shows those of its own."""

    intercept: bool = True
    criterion: Criterion = "squared_error"
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    nominal: tuple[int, ...] = ()
    branches: int = 2
    alpha: float = 0.0
    priors: tuple[float, ...] | None = None
    costs: tuple[tuple[float, ...], ...] | None = None
    start: Coefficients = Coefficients([])
    step: float = 0.0
    rows: tuple[int, ...] = ()
    ridge: float = 0.0
    errors: Errors = "classical"
    clusters: tuple[int, ...] | None = None  # each row's cluster
    lags: int | None = None
    streams: tuple[tuple[tuple[int, ...], ...], ...] = ()  # each stream's batches of rows


class Request(Struct, frozen=True):
    """One problem. A missing cell is NaN here and null in JSON."""

    id: str
    model: Model
    X: list[list[float]]
    y: list[float]
    weights: list[float] | None = None
    params: Params = Params()
    predict: list[list[float]] = []

    def __hash__(self) -> int:
        """A request is never changed, so what is found for it can be remembered."""
        return hash((self.id, *self.y))

    @property
    def classifies(self) -> bool:
        return "classification" in self.model

    @property
    def cells(self) -> int:
        return len(self.X) * len(self.X[0])

    def having(self, model: Model | None = None, /, **params: object) -> "Request":
        """The same rows with other parameters, and perhaps under another model."""
        return replace(self, model=model or self.model, params=replace(self.params, **params))

    def message(self) -> Message:
        """The request as a subject receives it."""
        message: Message = msgspec.json.decode(msgspec.json.encode(self))
        message["params"] = {name: message["params"][name] for name in parameters(self.model)}
        if self.classifies:
            message["y"] = [int(label) for label in self.y]
        return message


class SubmittedSurrogate(Struct, frozen=True):
    """A split that stands in where a row lacks the node's own feature."""

    feature: int
    threshold: float
    reversed: bool = False  # whether the lower values go right


class SubmittedNode(Struct, frozen=True, omit_defaults=True):
    """A split, if it has children, and otherwise a leaf."""

    feature: int | None = None
    threshold: float | None = None
    left_levels: list[int] | None = None
    left: int | None = None
    right: int | None = None
    value: float | None = None
    thresholds: list[float] | None = None  # These three describe any number of branches.
    levels: list[list[int]] | None = None
    children: list[int] | None = None
    missing_left: bool | None = None
    surrogates: list[SubmittedSurrogate] | None = None


Figure: TypeAlias = float | None
"""A statistic. One that has no value may be null, NaN or infinite."""


class Figures(Struct, frozen=True, omit_defaults=True):
    """What a linear reply may add, in the order in which it is judged. The intercept is first."""

    rss: Figure = None
    residual_sd: Figure = None
    standard_errors: list[Figure] | None = None
    covariance: list[list[Figure]] | None = None
    t_values: list[Figure] | None = None
    p_values: list[Figure] | None = None
    intervals: list[tuple[Figure, Figure]] | None = None
    confidence_intervals: list[tuple[Figure, Figure]] | None = None
    prediction_intervals: list[tuple[Figure, Figure]] | None = None
    r_squared: Figure = None
    adjusted_r_squared: Figure = None
    f: Figure = None
    f_p_value: Figure = None
    log_likelihood: Figure = None
    aic: Figure = None
    bic: Figure = None


FIGURES = Figures.__struct_fields__


class Reply(Figures, frozen=True, omit_defaults=True):
    """A subject's answer. Fields that the protocol does not know are reported, and not judged."""

    coef: list[float] | None = None
    intercept: float | None = None
    level: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None  # of the intervals
    iterates: list[Coefficients] | None = None
    nodes: list[SubmittedNode] | None = None
    alphas: list[float] | None = None
    predictions: list[float] | None = None
    probabilities: list[list[float]] | None = None
    importances: list[float] | None = None
    unsupported: str | bool | None = None
    error: str | None = None


OWN_FIELDS = ("coef", "intercept", "iterates", "nodes", "alphas", "predictions")
JUDGED_FIELDS = (*OWN_FIELDS, "probabilities", "importances", *FIGURES)
"""The fields of a reply that hold an answer."""


def parameters(model: Model) -> tuple[str, ...]:
    """The names in a model's `params`."""
    if model in LINEAR_MODELS:
        return LINEAR_MODELS[model]
    if model == "sgd":
        return ("intercept", "start", "step", "rows")
    growth = ("criterion", "max_depth", "min_samples_split", "min_samples_leaf")
    more = {
        "nominal": ("nominal",),
        "multiway": ("nominal", "branches"),
        "pruned": ("alpha",),
        "cost": ("priors", "costs"),
    }
    return (*growth, *more.get(model.partition("_")[0], ()))


def tree_model(criterion: str) -> Model:
    """The basic model of a tree that is grown by this criterion."""
    return "classification_tree" if criterion in FOR_CLASSES else "regression_tree"


def parse(text: bytes) -> Message:
    """One JSON object.

    The standard parser takes NaN and Infinity, which msgspec refuses as bad syntax. Taking them
    keeps the reply's id, and lets `as_reply` say which number is at fault.
    """
    try:
        decoded = text.decode(json.detect_encoding(text))
        brackets = _NOT_BRACKETS.sub("", decoded)
        depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
        if len(brackets) > 2 * MAX_PARTS:
            problem = f"is past the limit of {MAX_PARTS:,} objects and arrays"
        elif any(depth > MAX_NESTING for depth in depths):
            problem = f"is nested past the limit of {MAX_NESTING}"
        elif isinstance(message := json.loads(decoded), dict):
            return message
        else:
            problem = "is not a JSON object"
    except ValueError as error:
        problem = f"is not JSON ({error})"
    raise BadReply("malformed", f"{excerpt(text)} {problem}")


def as_reply(message: object) -> Reply:
    """The message with its types checked. NumPy's arrays and scalars count as lists and numbers.

    The check is msgspec's lax one, since many languages write the index 1 as 1.0.
    """
    try:
        reply = msgspec.convert(msgspec.to_builtins(message, enc_hook=_plain), Reply, strict=False)
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        hint = "; NaN and infinity often arrive as null" if "got `null`" in str(error) else ""
        raise BadReply("malformed", f"the reply is malformed: {error}{hint}") from None
    _check_finite({k: v for k, v in msgspec.to_builtins(reply).items() if k not in FIGURES}, "$")
    return reply


def sized(values: list[T], count: int, name: str) -> list[T]:
    """A list from a reply, which must have `count` numbers."""
    if len(values) != count:
        raise BadReply("malformed", f"`{name}` has {len(values)} numbers, and should have {count}")
    return values


def excerpt(text: bytes, length: int = 80) -> str:
    """The start of a subject's output, quoted."""
    return repr(text[:length].decode(errors="replace").strip()) + "…" * (len(text) > length)


def _plain(value: object) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"JSON has no {type(value).__name__}")
    return value.tolist()


def _check_finite(value: object, place: str) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise BadReply("not finite", f"the reply has {json.dumps(value)} at `{place}`")
    if isinstance(value, list):
        for index, item in enumerate(value):
            _check_finite(item, f"{place}[{index}]")
    elif isinstance(value, dict):
        for key, item in value.items():
            _check_finite(item, f"{place}.{key}")
