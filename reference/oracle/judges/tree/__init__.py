"""The judge of every kind of tree, under each reading that the conventions leave open."""

import math
from dataclasses import replace

import msgspec
import numpy as np

from reference.oracle.conventions import Conventions
from reference.oracle.judges.tree import agreement, importances, nodes, pruning
from reference.oracle.judges.tree.regions import SOUND, Flaw, Training
from reference.oracle.judges.tree.routing import check_shape, thresholds_of, walk
from reference.oracle.judges.tree.search import Undecided
from reference.oracle.judges.vectors import are_float32
from reference.oracle.protocol import BadReply, Params, Reply, Request, sized
from reference.oracle.verdicts import BARE_ROOT, Judgement, worst


def judge(request: Request, reply: Reply, conventions: Conventions) -> Judgement:
    if reply.nodes is None and reply.predictions is None:
        raise BadReply("malformed", "the reply has neither `nodes` nor `predictions`")
    _check_sizes(request, reply)
    if request.model == "missing_regression_tree":
        if (complete := without_missing(request)) and reply.predictions is not None:
            return judge_once(complete, Reply(predictions=reply.predictions), conventions)
        message = "with missing cells, only a full tree's predictions of its own rows are judged"
        return Judgement("unsupported", "prediction", message)
    judgement = judge_once(request, reply, conventions)
    may_be_narrow = conventions.features is None and not conventions.narrow
    if (
        judgement.verdict == "wrong"
        and may_be_narrow
        and not are_float32(request.X + request.predict)
    ):
        narrow = replace(conventions, features="float32")
        if not judge_once(request, reply, narrow).faulty:
            message = f"{judgement.message}; it is right for X rounded to float32"
            return Judgement("unstable", "float32 features", message)
    if conventions.pruned and judgement.passes() and len(reply.nodes or []) == 1:
        unpruned = replace(conventions, pruned=False)
        if judge_once(request, reply, unpruned, quick=True).faulty:
            message = "the tree is pruned to its root, which shows nothing of the search"
            return replace(judgement, kind=BARE_ROOT, message=message)
    return judgement


def fields(request: Request) -> list[str]:
    """The fields that a reply to this request can have."""
    if request.model == "missing_regression_tree":
        return ["predictions"]
    if request.model.startswith("surrogate"):
        return ["nodes"]
    names = ["nodes", "predictions", *["probabilities"] * request.classifies]
    names += ["alphas"] * request.model.endswith("pruning_path")
    return names + ["importances"] * (not request.model.startswith("pruned"))


def judge_once(
    request: Request,
    reply: Reply,
    conventions: Conventions,
    flaw: Flaw = SOUND,
    quick: bool = False,
) -> Judgement:
    """The better verdict of x ≤ t and x < t, each taken for the whole reply.

    A `quick` verdict says only whether the reply passes, and not how badly it fails.
    """
    training = Training(request, conventions, flaw)
    judgement = _judged(reply, training, quick)
    if conventions.left != "either" or not reply.nodes or judgement.verdict == "exact":
        return judgement
    thresholds = [threshold for node in reply.nodes for threshold in thresholds_of(node)]
    thresholds += [other.threshold for node in reply.nodes for other in node.surrogates or []]
    if not np.isin(np.vstack([training.X, training.queries]), thresholds).any():
        return judgement
    strict = Training(request, replace(conventions, left="lt"), flaw)
    other = _judged(reply, strict, quick)
    if other.verdict == judgement.verdict == "wrong" and not quick:
        # Report the fault, and not a misreading.
        misfits = [nodes.misfits(reply.nodes, reply.predictions, t) for t in (training, strict)]
        return other if misfits[1] < misfits[0] else judgement
    return other if other.severity < judgement.severity else judgement


def without_missing(request: Request) -> Request | None:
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


def _check_sizes(request: Request, reply: Reply) -> None:
    if reply.predictions is not None:
        sized(reply.predictions, len(request.predict), "predictions")
    if reply.probabilities is not None and request.classifies:
        present, every = len({*request.y}), int(max(request.y)) + 1
        for row in sized(reply.probabilities, len(request.predict), "probabilities"):
            sized(row, present if len(row) == present else every, "probabilities[i]")


def _judged(reply: Reply, training: Training, quick: bool) -> Judgement:
    wants_path = training.request.model.endswith("pruning_path")
    wants_subtree = training.request.model.startswith("pruned")
    figures = ("probabilities",) * bool(reply.probabilities and training.labels)
    if reply.nodes is None:
        if wants_path or wants_subtree:
            return Judgement("unsupported", "pruning", "pruning is judged with the `nodes`")
        try:
            return replace(agreement.judge(reply, training, quick), figures=figures)
        except Undecided as cause:
            return Judgement(
                "unsupported", "prediction", f"{cause}, so reply with `nodes` to be judged"
            )
    check_shape(reply.nodes, training)
    if wants_path and reply.alphas is None:
        raise BadReply("malformed", "the reply has no `alphas`")
    if wants_path and len(reply.alphas or []) > len(training.root):
        raise BadReply("malformed", "the reply has more `alphas` than any tree here has leaves")
    if wants_subtree and reply.predictions is None:
        raise BadReply("malformed", "the reply has no `predictions`")
    visits = [*walk(reply.nodes, training)]
    try:
        found = [nodes.judge(visits, Reply() if wants_subtree else reply)]
    except Undecided:
        return Judgement("unsupported", "split", "the splits to compare are too many to list")
    if found[0].verdict not in ("wrong", "unsupported"):  # What follows rests on the tree.
        if wants_path or wants_subtree:
            found.append(pruning.judge(visits, reply))
        # rpart credits surrogates too, and a pruned tree has lost some of these splits.
        if reply.importances is not None and not (training.surrogates or wants_subtree):
            found.append(importances.judge(visits, reply.importances))
            figures += ("importances",)
    return replace(worst(found), figures=figures)
