"""Pictures of trees and fits. All but `to_dot` need the `plot` extra.

Each `draw_` function returns a matplotlib figure that pyplot knows nothing of.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from reference.data.extras import needs
from reference.plot.dot import to_dot

if TYPE_CHECKING:
    from reference.plot.charts import draw_descent, draw_pruning, draw_residuals
    from reference.plot.diagnostics import draw_diagnostics
    from reference.plot.figures import require_format, save
    from reference.plot.trees import draw_tree
else:

    def __getattr__(name: str) -> object:
        """Import matplotlib only when something that needs it is asked for."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with needs("plot"):
            parts = "figures", "charts", "diagnostics", "trees"
            modules = [import_module(f"{__name__}.{part}") for part in parts]
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "draw_descent",
    "draw_diagnostics",
    "draw_pruning",
    "draw_residuals",
    "draw_tree",
    "require_format",
    "save",
    "to_dot",
]
