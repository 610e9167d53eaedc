"""Draws the lessons' pictures from the library's own results."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from reference import candidate_splits, fit_classification_tree, fit_linear, fit_sgd

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#999999"


def least_squares(left, right):
    x, y = np.arange(4), np.array([1, 3, 2, 6])
    fit = fit_linear(x[:, None], y)
    fitted = fit.predict(x[:, None])
    left.vlines(x, fitted, y, color=ORANGE, label="residuals")
    left.plot(x, fitted, color=BLUE, label=f"y = {fit.intercept} + {fit.coef[0]}x")
    left.plot(x, y, "ko")
    left.set(xlabel="x", ylabel="y", xticks=x)

    intercept, slope = np.meshgrid(np.linspace(-0.2, 1.6, 100), np.linspace(-0.2, 2.1, 100))
    loss = sum((b - intercept - slope * a) ** 2 for a, b in zip(x, y, strict=True))
    right.clabel(right.contour(intercept, slope, loss, [4.5, 6, 10, 20, 40], colors=GREY))
    path = np.array(fit_sgd(x[:, None], y, step=0.1, steps=40).iterates)
    right.plot(*path.T, ".-", color=ORANGE, linewidth=0.8, label="40 steps of SGD")
    right.plot(fit.intercept, fit.coef[0], "*", color=BLUE, markersize=12, label="least loss")
    right.set(xlabel="intercept β₀", ylabel="slope β₁")


def cart(left, right):
    hours, passed = np.arange(1, 9), np.array([0, 0, 0, 1, 0, 1, 1, 1])
    gains = [float(split.gain) for split in candidate_splits(hours[:, None], passed, "gini")]
    left.bar(hours[:-1] + 0.5, gains, width=0.25, color=GREY)
    for label, style, colour in [(0, "X", ORANGE), (1, "o", BLUE)]:
        at = hours[passed == label]
        left.plot(at, 0 * at - 0.02, style, color=colour, label=["fail", "pass"][label])
    left.set(xlabel="hours", ylabel="gain Δi", xticks=hours)

    alpha, costs = np.linspace(0, 0.45, 181), []
    for depth in (3, 2, 1, 0):
        tree = fit_classification_tree(hours[:, None], passed, max_depth=depth)
        costs.append(tree.risk() + alpha * tree.n_leaves)
        right.plot(alpha, costs[-1], linewidth=1, label=f"leaves: {tree.n_leaves}")
    right.plot(alpha, np.min(costs, axis=0), "k", linewidth=4, alpha=0.3)
    right.set(xlabel="α", ylabel="risk + α·leaves", ylim=(0, 1.1))
    right.set_xticks([0, 1 / 16, 3 / 8], ["0", "1/16", "3/8"])


if __name__ == "__main__":
    for name, draw in [("least-squares", least_squares), ("cart", cart)]:
        figure = Figure(figsize=(9, 3.4), layout="constrained")
        draw(*figure.subplots(1, 2))
        for axes in figure.axes:
            axes.legend(loc="lower right" if axes is figure.axes[1] else "upper left")
        figure.savefig(Path(__file__).with_name(f"{name}.png"), metadata={"Software": None})
