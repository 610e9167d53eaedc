"""The four diagnostic plots of a linear fit, as R draws them."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reference.display.text import name
from reference.exact.integers import FloatArray
from reference.linear import Influence
from reference.plot.charts import draw_points
from reference.plot.colours import GREY, RED
from reference.plot.figures import Picture

_SIZE, _FONT = (10.0, 8.0), 10
_LABELLED = 3
"""So many of the most extreme rows get their numbers in each plot."""

_COOKS_LEVELS = 0.5, 1.0
_MAX_BINS = 20
"""A trend joins the medians of so many groups of neighbouring points."""


def draw_diagnostics(
    influence: Influence, target: str | None = None, rows: Sequence[int] | None = None
) -> Figure:
    """Residuals against fitted values, normal Q–Q, scale–location, and residuals against leverage.

    Parameters
    ----------
    influence : Influence
        The result of `LinearFit.influence`.
    target : str, optional
        The name of what is predicted.
    rows : sequence of int, optional
        The numbers by which extreme rows are labelled. By default they count from 0.

    Returns
    -------
    matplotlib.figure.Figure
    """
    figure = Picture(_SIZE, layout="constrained")
    first, second, third, fourth = figure.subplots(2, 2).flat
    fitted, scaled = influence.fitted, influence.standardized
    numbers = range(len(fitted)) if rows is None else rows

    def panel(axes: Axes, x: FloatArray, y: FloatArray, size: FloatArray, *words: str) -> None:
        title, x_label, y_label = words
        axes.set_title(f"{title}\n{draw_points(axes, x, y, x_label, y_label)}", fontsize=_FONT)
        if "units of" in axes.get_xlabel() + axes.get_ylabel():  # The points were rescaled.
            return
        drawn = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & np.isfinite(size))
        for row in drawn[np.argsort(size[drawn])[-_LABELLED:]]:
            at = x[row], y[row]
            axes.annotate(str(numbers[row]), at, (4, 2), textcoords="offset points", fontsize=8)
        if axes is not second:
            _trend(axes, x[drawn], y[drawn])

    mean, size, label = (
        f"fitted {name(target) if target else 'value'}",
        np.abs(scaled),
        "standardized residual",
    )
    residuals, quantiles = influence.residuals, _normal_quantiles(scaled)
    panel(first, fitted, residuals, np.abs(residuals), "Residuals vs fitted", mean, "residual")
    panel(second, quantiles, scaled, size, "Normal Q-Q", "normal quantile", label)
    panel(third, fitted, np.sqrt(size), size, "Scale-location", mean, f"√|{label}|")
    leverage, distance = influence.leverage, influence.cooks_distance
    panel(fourth, leverage, scaled, distance, "Residuals vs leverage", "leverage", label)
    for axes in (first, fourth):
        axes.axhline(0, color=GREY, ls=":", lw=1)
    _quartile_line(second, scaled[np.isfinite(scaled)])
    _cooks_contours(fourth, influence.rank)
    return figure


def _normal_quantiles(values: FloatArray) -> FloatArray:
    """Where each finite value would lie in a normal sample, by its rank, as R's `qqnorm` has it."""
    order = np.flatnonzero(np.isfinite(values))
    order = order[np.argsort(values[order], kind="stable")]
    offset, quantiles = 3 / 8 if len(order) <= 10 else 1 / 2, np.full(len(values), np.nan)
    shares = (np.arange(1, len(order) + 1) - offset) / (len(order) + 1 - 2 * offset)
    quantiles[order] = [*map(NormalDist().inv_cdf, shares)]
    return quantiles


def _trend(axes: Axes, x: FloatArray, y: FloatArray) -> None:
    if (bins := min(int(np.sqrt(len(x))) // 2, _MAX_BINS)) > 1:
        groups = np.array_split(np.argsort(x), bins)
        axes.plot(*([np.median(v[rows]) for rows in groups] for v in (x, y)), color=RED, lw=1)


def _quartile_line(axes: Axes, values: FloatArray) -> None:
    if len(values):
        (low, high), quartile = np.quantile(values, [0.25, 0.75]), NormalDist().inv_cdf(0.75)
        axes.axline((-quartile, low), (quartile, high), color=GREY, ls=":", lw=1)


def _cooks_contours(axes: Axes, rank: int) -> None:
    """Cook's distance is r²h/(k(1 − h)), for a standardized residual r and the rank k."""
    axes.set_xlim(0, min(max(axes.get_xlim()[1], 0.001), 1))
    axes.set_ylim(axes.get_ylim())
    leverage = np.linspace(*axes.get_xlim(), 200)[1:]
    for level, style in zip(_COOKS_LEVELS, ("--", "-."), strict=True):
        size = np.sqrt(level * rank * (1 - leverage) / leverage)
        axes.plot(leverage, size, style, color=GREY, lw=1, label=f"Cook's distance {level:g}")
        axes.plot(leverage, -size, style, color=GREY, lw=1)
    axes.legend(fontsize=8, frameon=False, loc="lower right")
