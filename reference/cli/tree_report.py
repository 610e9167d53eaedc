"""What `exactfit tree` prints, as text or as the data of its JSON."""

from collections.abc import Iterator
from dataclasses import dataclass

from reference.data.columns import Column, Table
from reference.display.text import aligned, shown
from reference.exact.rational import nearest
from reference.tree import ClassificationTree, Confusion, CrossValidation, Tree
from reference.tree.reading import errors

_MOST_CLASSES = 30
"""Of a printed confusion matrix."""


@dataclass(frozen=True)
class Choice:
    """A tree on the pruning path, and how it was chosen."""

    tree: Tree
    how: str
    why_root: str = ""
    """What to tell the user if only the root is left."""
    validated: CrossValidation[Tree] | None = None
    validation: tuple[Table, Column, Column | None] | None = None
    """The rows of --validation."""


def lines(target: str, whole: Tree, chosen: Choice, *, rules: bool, path: bool) -> Iterator[str]:
    """The chosen tree beside the whole one that it was cut from."""
    tree, task = chosen.tree, "classification" if whole.classes else "regression"
    criterion = tree.settings.rule.stored_name.replace("poisson", "Poisson deviance")
    yield f"A {task} tree for {shown(target)}, split by {criterion.replace('_', ' ')}."
    yield f"{chosen.how}: {tree.n_leaves:,} of {whole.n_leaves:,} leaves, depth {tree.depth}."
    if tree.n_leaves == 1 < whole.n_leaves:
        yield f"Only the root is left, because {chosen.why_root}."
        yield "To see the whole tree, pass --prune none."
    yield "\n" + ("\n".join(map(str, tree.rules())) if rules else str(tree))
    yield f"\nTraining error: {tree.risk():.6g} ({tree.risk_name})"
    if found := chosen.validated:
        step = found.table[found.chosen]
        yield f"Cross-validated error: {step.cv_risk:.6g} (standard error {step.cv_se:.3g})"
    if chosen.validation:
        yield f"Validation error: {tree.risk(*chosen.validation):.6g}"
    if len(tree.classes) > _MOST_CLASSES:
        yield f"\nWith more than {_MOST_CLASSES} classes, only --json has the confusion matrix."
    elif isinstance(tree, ClassificationTree):
        yield "\nConfusion matrix of the {} rows\n{}".format(*_confusion(tree, chosen))
    ranked = sorted(tree.importance().items(), key=lambda item: -item[1])
    if shares := [f"  {share:6.1%}  {shown(name)}" for name, share in ranked if share]:
        yield from ["\nImportance", *shares]
    if path:
        yield from ["", *_path(_steps(whole, chosen), tree.n_leaves)]


def figures(target: str, whole: Tree, chosen: Choice) -> dict[str, object]:
    """The same for JSON."""
    tree, names = chosen.tree, [feature.name for feature in whole.schema.features]
    step = chosen.validated.table[chosen.validated.chosen] if chosen.validated else None
    confusion = None
    if isinstance(tree, ClassificationTree):
        rows, matrix = _confusion(tree, chosen)
        confusion = {"rows": rows, "classes": matrix.classes, "counts": matrix.counts.tolist()}
    return {
        "target": target,
        "task": "classification" if tree.classes else "regression",
        "criterion": tree.settings.rule.stored_name,
        "classes": tree.classes,
        "features": names,
        "n_rows": tree.nodes[0].n_rows,
        "n_leaves": tree.n_leaves,
        "depth": tree.depth,
        "error": tree.error(),
        "risk": tree.risk(),
        "cv_risk": step and step.cv_risk,
        "cv_se": step and step.cv_se,
        "validation_risk": chosen.validation and tree.risk(*chosen.validation),
        "confusion": confusion,
        "importance": tree.importance(),
        "nodes": [
            {
                "n_rows": node.n_rows,
                "value": node.value,
                "probabilities": node.probabilities,
                "counts": [nearest(*count.as_integer_ratio()) for count in node.counts],
                "error": error,
                "feature": None if node.feature is None else names[node.feature],
                "thresholds": node.thresholds,
                "levels": node.levels,
                "missing_branch": node.missing_branch,
                "children": node.children,
                "reason": node.reason,
            }
            for node, error in zip(tree.nodes, errors(tree.grown.sums), strict=True)
        ],
        "rules": [*map(str, tree.rules())],
        "pruning_path": _steps(whole, chosen),
    }


def _confusion(tree: ClassificationTree, chosen: Choice) -> tuple[str, Confusion]:
    """Which rows it counts, and the matrix. They are held-out rows where there are some."""
    if chosen.validated and chosen.validated.confusion:
        return "held-out", chosen.validated.confusion
    rows = chosen.validation
    return "validation" if rows else "training", tree.confusion(*rows or ())


def _steps(whole: Tree, chosen: Choice) -> list[dict[str, float]]:
    steps = chosen.validated.table if chosen.validated else whole.pruning_path()
    return [step._asdict() for step in steps]


def _path(steps: list[dict[str, float]], n_leaves: int) -> Iterator[str]:
    """Each α is in full, so that --alpha with it gives that step."""
    cells = [
        [shown(x) if key in ("alpha", "n_leaves") else f"{x:.6g}" for key, x in step.items()]
        for step in steps
    ]
    marks = ["", *("  chosen" * (step["n_leaves"] == n_leaves) for step in steps)]
    return map(str.__add__, aligned([[*steps[0]], *cells]), marks)
