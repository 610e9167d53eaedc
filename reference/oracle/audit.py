"""Judging one fitted model on its user's own data."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from reference.data import options
from reference.data.columns import Levels
from reference.data.inputs import ColumnLike, TableLike, as_table
from reference.errors import InputError
from reference.linear.model_formula.parsing import ModelFormula
from reference.oracle.conventions import Conventions
from reference.oracle.judges import judge, judge_with_hint
from reference.oracle.judges.tree.regions import Training
from reference.oracle.judges.tree.routing import Visit, check_shape, walk
from reference.oracle.protocol import (
    FORMAT,
    JUDGED_FIELDS,
    LINEAR_MODELS,
    BadReply,
    Message,
    Model,
    Request,
    as_reply,
    parameters,
)
from reference.oracle.report import unknown_fields, wrapped
from reference.oracle.user_data import linear_model, linear_terms, make_request
from reference.oracle.verdicts import Judgement
from reference.plain.options.tree_problem import FOR_CLASSES
from reference.tree.classes import MAX_CLASSES

AUDITED: tuple[Model, ...] = (
    "linear",
    "ridge",
    "robust_linear",
    "regression_tree",
    "classification_tree",
)
_PARAMS = {name for model in AUDITED for name in parameters(model)}


@dataclass(frozen=True)
class AuditedModel:
    """A verdict, and the problem as it was taken."""

    names: tuple[str, ...]  # of the features, or of the terms
    request: Request
    judgement: Judgement

    def as_json(self) -> Message:
        model = self.request.model
        params = {name: getattr(self.request.params, name) for name in parameters(model)}
        params.pop("clusters", None)  # which are as many as the rows
        taken = {"format": FORMAT, "model": model, "params": params, "rows": len(self.request.y)}
        return taken | {"names": self.names} | vars(self.judgement)

    def as_text(self) -> str:
        taken, judgement = self.as_json(), self.judgement
        lines = [f"{taken['model']} on {taken['rows']:,} rows, with {json.dumps(taken['params'])}"]
        correct = "" if judgement.digits is None else f", {judgement.digits:g} correct digits"
        lines += [f"Verdict: {judgement.verdict}{correct}", wrapped(judgement.explanation)]
        skipped = [name for name in judgement.ignored if name in JUDGED_FIELDS]
        lists = {
            "Judged": judgement.fields,
            "Also judged": judgement.figures,
            "Given but not judged": skipped,
        }
        lines += [f"{label}: {', '.join(names)}" for label, names in lists.items() if names]
        return "\n".join([*filter(None, lines), *unknown_fields(judgement.ignored)])


def audit(
    X: TableLike,
    y: ColumnLike | ModelFormula,
    weights: ColumnLike | None,
    answer: Message,
    given: Message,
    conventions: Conventions,
    required: Collection[str] = (),
) -> AuditedModel:
    """The verdict on an answer.

    The model and its parameters come from `given`, then from the answer's own `model` and
    `params`, then from its form. Without a `max_depth`, a tree's own depth is the limit.
    """
    if not isinstance(own := answer.get("params") or {}, dict):
        raise InputError("the answer's `params` must be an object")
    stated = {name: _whole(own[name]) for name in _PARAMS if name in own} | given
    named = stated.pop("model", answer.get("model"))
    model = options.choice("model", named or _model(answer, stated, isinstance(y, Levels)), AUDITED)
    if model in LINEAR_MODELS:
        model = linear_model(stated)
        if "coef" in answer and answer.get("intercept") is None:
            stated.setdefault("intercept", False)
        X, y = linear_terms(X, y, options.flag("intercept", stated.get("intercept", True)))
    elif isinstance(y, ModelFormula):
        raise InputError("a formula describes a linear model; for a tree, pass --target")
    request, names = make_request(model, X, y, weights, stated), as_table(X).names
    visits = _visits(request, answer, conventions)
    if visits and "max_depth" not in stated:
        request = request.having(max_depth=max(1, *(visit.region.depth for visit in visits)))
    judgement = judge_with_hint(request, answer, conventions, required)
    if judgement.verdict != "wrong":
        return AuditedModel(names, request, judgement)
    for option, reading, declared in _readings(request, visits, stated, conventions):
        if not (other := judge(reading, answer, declared)).passes():
            continue
        if reading.model != model and not named:  # Numbered classes only looked like a quantity.
            return AuditedModel(names, reading, other)
        advice = f"If it was fitted so, pass {option}, under which it is right"
        return AuditedModel(
            names, request, replace(judgement, message=f"{judgement.message}. {advice}", hint="")
        )
    return AuditedModel(names, request, judgement)


def _whole(value: object) -> object:
    """JSON has one kind of number, so 3.0 is 3."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _model(answer: Message, stated: Message, labelled: bool) -> Model:
    if "coef" in answer or stated.keys() & {"intercept", "ridge", "errors"}:
        return "linear"
    if labelled or stated.get("criterion") in FOR_CLASSES:
        return "classification_tree"
    if "nodes" in answer or stated or "predictions" not in answer:
        return "regression_tree"
    raise InputError("predictions alone do not say which model made them; pass --model")


def _visits(request: Request, answer: Message, conventions: Conventions) -> list[Visit]:
    """The submitted tree's nodes, or none if there is no such tree; the judge then says why."""
    try:
        if request.model in LINEAR_MODELS or not (tree := as_reply(answer).nodes):
            return []
        check_shape(tree, training := Training(request, conventions))
    except BadReply:
        return []
    return [*walk(tree, training)]


def _readings(
    request: Request, visits: list[Visit], stated: Message, conventions: Conventions
) -> Iterator[tuple[str, Request, Conventions]]:
    """Settings that the user may have forgotten to state, each with the option that states it."""
    if request.model in LINEAR_MODELS and request.params.intercept and "intercept" not in stated:
        yield "--no-intercept", request.having(intercept=False), conventions
    if not visits:
        return
    leaves = [visit for visit in visits if not visit.count]
    if "criterion" not in stated and {leaf.node.value for leaf in leaves} <= {*request.y}:
        others = {"gini", "entropy"} - {request.params.criterion}
        for name in sorted(others if len({*request.y}) <= MAX_CLASSES else (), reverse=True):
            classifier = request.having("classification_tree", criterion=name)
            yield f"--criterion {name}", classifier, conventions
    if "min_samples_leaf" not in stated and (least := min(len(leaf.region) for leaf in leaves)) > 1:
        yield f"--min-samples-leaf {least}", request.having(min_samples_leaf=least), conventions
    if len(leaves) > 1:
        yield "--pruned", request, replace(conventions, pruned=True)
