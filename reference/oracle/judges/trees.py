"""The judge of every kind of tree, under each reading that the conventions leave open."""

import math
from dataclasses import replace

import msgspec
import numpy as np

from reference.oracle.conventions import PRESETS, Conventions
from reference.oracle.judges import agreement, nodes, pruning
from reference.oracle.judges.sample import Sample
from reference.oracle.protocol import BadReply, Params, Reply, Request
from reference.oracle.verdicts import Judgement, worst


def judge(request: Request, reply: Reply, conventions: Conventions) -> Judgement:
    if request.model == "missing_regression_tree":
        return _with_gaps(request, reply, conventions)
    judgement = _either_side(request, reply, conventions)
    if judgement.verdict != "wrong":
        return judgement

    def excused(reading: Conventions) -> bool:
        return reading != conventions and not _either_side(request, reply, reading).faulty

    narrow = replace(conventions, features="float32")
    if not conventions.narrow and _past_float32(request) and excused(narrow):
        reason = "it is right for X rounded to float32, which --features float32 declares"
        return Judgement("unstable", "float32 features", f"{judgement.message}; {reason}")
    gap, pure = PRESETS["sklearn"].feature_gap, PRESETS["sklearn"].pure_below
    if excused(replace(narrow, feature_gap=gap, pure_below=pure)):
        reason = (
            "it is right under scikit-learn's absolute tolerances, which --preset sklearn"
            " declares, or --feature-gap and --pure-below"
        )
        return Judgement("wrong", "tolerance", f"{judgement.message}; {reason}")
    return judgement


def without_gaps(request: Request) -> Request | None:
    """A request with the same predictions whatever a subject does with missing cells, if any.

    Where a complete column tells all rows apart, every impure node has a split that gains. So
    a tree grown in full predicts each training row's own target.
    """
    columns = zip(*request.X, strict=True)
    keys = [c for c in columns if len(set(c)) == len(c) and not any(map(math.isnan, c))]
    if not keys or request.params != Params() or repr(request.predict) != repr(request.X):
        return None
    X = [[value] for value in keys[0]]
    return msgspec.structs.replace(request, model="regression_tree", X=X, predict=X)


def _with_gaps(request: Request, reply: Reply, conventions: Conventions) -> Judgement:
    complete = without_gaps(request)
    if complete is None or reply.predictions is None:
        message = "with missing cells, only a full tree's predictions of its own rows are judged"
        return Judgement("inconclusive", "prediction", message)
    return agreement.judge(reply.predictions, Sample(complete, conventions))


def _either_side(request: Request, reply: Reply, conventions: Conventions) -> Judgement:
    """The better verdict of x ≤ t and x < t, each taken for the whole reply."""
    sample = Sample(request, conventions)
    judgement = _once(request, reply, sample)
    if conventions.left != "either" or not reply.nodes or judgement.verdict == "exact":
        return judgement
    thresholds = [node.threshold for node in reply.nodes if node.threshold is not None]
    if not np.isin(np.vstack([sample.X, sample.queries]), thresholds).any():
        return judgement
    strict = Sample(request, replace(conventions, left="lt"))
    other = _once(request, reply, strict)
    if other.verdict == judgement.verdict == "wrong":  # Report the fault, and not a misreading.
        misfits = [nodes.misfits(reply.nodes, reply.predictions, s) for s in (sample, strict)]
        return other if misfits[1] < misfits[0] else judgement
    return other if other.severity < judgement.severity else judgement


def _once(request: Request, reply: Reply, sample: Sample) -> Judgement:
    wants_path = request.model.endswith("pruning_path")
    if reply.nodes is None:
        if reply.predictions is None:
            raise BadReply("malformed", "the reply has neither `nodes` nor `predictions`")
        if wants_path:
            return Judgement("inconclusive", "pruning path", "a path is judged with its `nodes`")
        return agreement.judge(reply.predictions, sample)
    nodes.check_shape(reply.nodes, sample)
    if wants_path and reply.alphas is None:
        raise BadReply("malformed", "the reply has no `alphas`")
    if wants_path and len(reply.alphas or []) > len(sample.root):
        raise BadReply("malformed", "the reply has more `alphas` than any tree here has leaves")
    judgement = nodes.judge(reply.nodes, reply.predictions, sample)
    if wants_path and judgement.verdict not in ("wrong", "inconclusive"):
        return worst([judgement, pruning.judge(reply.nodes, reply.alphas or [], sample)])
    return judgement


def _past_float32(request: Request) -> bool:
    X = np.array([*request.X, *request.predict])
    with np.errstate(over="ignore"):
        return bool((X.astype(np.float32) != X).any())
