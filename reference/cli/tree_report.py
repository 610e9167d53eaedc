"""What `exactfit tree` prints, as text or as the data of its JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from reference.data.columns import Column, Table
from reference.display.text import aligned, shown
from reference.exact.logarithms import to_float
from reference.exact.rational import nearest, rational
from reference.tree import ClassificationTree, Confusion, CrossValidation, Node, Tree, ValidatedStep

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


@dataclass(frozen=True)
class TreeReport:
    """The chosen tree beside the whole one that it was cut from."""

    target: str
    whole: Tree
    chosen: Choice

    @property
    def tree(self) -> Tree:
        return self.chosen.tree

    @property
    def task(self) -> str:
        return "classification" if self.tree.classes else "regression"

    def text(self, *, rules: bool, path: bool) -> str:
        tree = self.tree
        criterion = tree.settings.rule.stored_name.replace("_", " ").replace(
            "poisson", "Poisson deviance"
        )
        size = f"{tree.n_leaves:,} of {self.whole.n_leaves:,} leaves"
        heading = [
            f"A {self.task} tree for {shown(self.target)}, split by {criterion}.",
            f"{self.chosen.how}: {size}, depth {tree.depth}.",
        ]
        if tree.n_leaves == 1 < self.whole.n_leaves:
            heading.append(f"Only the root is left, because {self.chosen.why_root}.")
            heading.append("To see the whole tree, pass --prune none.")
        sections = [
            heading,
            [*map(str, tree.rules())] if rules else [str(tree)],
            [*self._errors()],
            self._confusion_lines(),
            self._importances(),
            self._path() if path else [],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def data(self) -> dict[str, object]:
        tree, step, found = self.tree, self._validated_step(), self._confusion()
        return {
            "target": self.target,
            "task": self.task,
            "criterion": tree.settings.rule.stored_name,
            "classes": tree.classes,
            "features": [feature.name for feature in tree.schema.features],
            "n_rows": tree.nodes[0].n_rows,
            "n_leaves": tree.n_leaves,
            "depth": tree.depth,
            "error": tree.error(),
            "risk": tree.risk(),
            "cv_risk": step and step.cv_risk,
            "cv_se": step and step.cv_se,
            "validation_risk": self.chosen.validation and tree.risk(*self.chosen.validation),
            "confusion": found
            and {"rows": found[0], "classes": found[1].classes, "counts": found[1].counts.tolist()},
            "importance": tree.importance(),
            "nodes": [*map(self._node, tree.nodes)],
            "rules": [*map(str, tree.rules())],
            "pruning_path": self._steps(),
        }

    def _validated_step(self) -> ValidatedStep | None:
        found = self.chosen.validated
        return found.table[found.chosen] if found else None

    def _node(self, node: Node) -> dict[str, object]:
        feature = None if node.feature is None else self.tree.schema.features[node.feature].name
        return {
            "n_rows": node.n_rows,
            "value": node.value,
            "probabilities": node.probabilities,
            "counts": [nearest(*count.as_integer_ratio()) for count in node.counts],
            "error": to_float(rational(node.error))
            if isinstance(node.error, Fraction)
            else float(node.error),
            "feature": feature,
            "thresholds": node.thresholds,
            "levels": node.levels,
            "missing_branch": node.missing_branch,
            "children": node.children,
            "reason": node.reason,
        }

    def _errors(self) -> Iterator[str]:
        yield f"Training error: {self.tree.risk():.6g} ({self.tree.risk_name})"
        if step := self._validated_step():
            yield f"Cross-validated error: {step.cv_risk:.6g} (standard error {step.cv_se:.3g})"
        if rows := self.chosen.validation:
            yield f"Validation error: {self.tree.risk(*rows):.6g}"

    def _confusion(self) -> tuple[str, Confusion] | None:
        """Which rows it counts, and the matrix. They are held-out rows where there are some."""
        if not isinstance(self.tree, ClassificationTree):
            return None
        if self.chosen.validated and self.chosen.validated.confusion:
            return "held-out", self.chosen.validated.confusion
        rows = self.chosen.validation
        return "validation" if rows else "training", self.tree.confusion(*rows or ())

    def _confusion_lines(self) -> list[str]:
        if len(self.tree.classes) > _MOST_CLASSES:
            return [
                f"With more than {_MOST_CLASSES} classes, only --json has the confusion matrix."
            ]
        found = self._confusion()
        return [f"Confusion matrix of the {found[0]} rows", str(found[1])] if found else []

    def _importances(self) -> list[str]:
        ranked = sorted(self.tree.importance().items(), key=lambda item: -item[1])
        lines = [f"  {share:6.1%}  {shown(name)}" for name, share in ranked if share]
        return ["Importance", *lines] if lines else []

    def _steps(self) -> list[dict[str, float]]:
        if self.chosen.validated:
            return [step._asdict() for step in self.chosen.validated.table]
        path = self.whole.pruning_path()
        return [{"alpha": s.alpha, "n_leaves": s.n_leaves, "risk": s.risk} for s in path]

    def _path(self) -> list[str]:
        """Each α is in full, so that --alpha with it gives that step."""
        steps = self._steps()
        cells = [
            [shown(x) if key in ("alpha", "n_leaves") else f"{x:.6g}" for key, x in step.items()]
            for step in steps
        ]
        marks = ["", *("  chosen" * (step["n_leaves"] == self.tree.n_leaves) for step in steps)]
        return [*map(str.__add__, aligned([[*steps[0]], *cells]), marks)]
