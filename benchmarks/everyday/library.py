"""The library's own functions, beside statsmodels and scikit-learn."""

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from statsmodels.stats.outliers_influence import variance_inflation_factor

from benchmarks.everyday.draws import about, classes, frame, numbers, shape
from reference import fit_classification_tree, fit_formula, fit_linear, fit_regression_tree, fit_sgd


def on_numbers(rows, columns, ours, theirs):
    def job(rng):
        X, y = numbers(rng, *about(rng, rows, columns))
        return shape(X), lambda: ours(X, y), lambda: theirs(X, y)

    return job


def ols(X, y, **options):
    return sm.OLS(y, sm.add_constant(X)).fit(**options)


def inflation(X, y):
    Z = sm.add_constant(X)
    return ols(X, y), [variance_inflation_factor(Z, j + 1) for j in range(X.shape[1])]


def formula(rng):
    table = frame(rng, *about(rng, 3_000), 4, about(rng, 6, 3))
    model = "y ~ x0 * g0 + x1 + x2 + I(x3 ** 2) + g1"

    def ours():
        fit = fit_formula(model, table)
        return fit.summary(), fit.anova("II"), fit.predict(table)

    def theirs():
        fit = smf.ols(model, table).fit()
        return fit.summary(), sm.stats.anova_lm(fit, typ=2), fit.predict(table)

    return shape(table), ours, theirs


def unit_trends(rng):
    units, periods = about(rng, 150, 20)
    unit, t = np.divmod(np.arange(units * periods), periods)
    table = frame(rng, len(t), 2).assign(unit=[f"u{u}" for u in unit], t=t)
    model = "y ~ x0 + unit * t"
    return (
        f"{units} units × {periods}",
        lambda: fit_formula(model, table, errors="cluster", clusters="unit").summary(),
        lambda: smf.ols(model, table).fit(cov_type="cluster", cov_kwds={"groups": unit}).pvalues,
    )


def all_pairs(rng):
    table = frame(rng, *about(rng, 5_000, 24))
    model = f"y ~ ({' + '.join(table.columns[:-1])}) ** 2"
    return shape(table), lambda: fit_formula(model, table).coef, lambda: smf.ols(model, table).fit()


def text_without_signal(rng):
    """scikit-learn has no split of levels, so it is given their codes."""
    rows, levels = about(rng, 5_000, 40)
    table, codes = frame(rng, rows, 4), rng.integers(levels, size=rows)
    y = table.pop("y")
    text, coded = table.assign(g=[f"level{code}" for code in codes]), table.assign(g=codes)
    return (
        f"{shape(text)}, {levels} levels",
        lambda: fit_regression_tree(text, y).predict(text),
        lambda: DecisionTreeRegressor().fit(coded, y).predict(coded),
    )


def missing_values(rng):
    X, y = numbers(rng, *about(rng, 2_000, 10))
    X[rng.random(X.shape) < 0.05] = np.nan
    labels = classes(y, 2)
    return (
        shape(X),
        lambda: fit_classification_tree(X, labels, max_depth=8).predict_proba(X),
        lambda: DecisionTreeClassifier(max_depth=8).fit(X, labels).predict_proba(X),
    )


JOBS = {
    "fit_linear, small": on_numbers(
        442,
        10,
        lambda X, y: fit_linear(X, y).predict(X[:20]),
        lambda X, y: LinearRegression().fit(X, y).predict(X[:20]),
    ),
    "fit_linear, tall": on_numbers(
        100_000,
        20,
        lambda X, y: fit_linear(X, y).predict(X[:1_000]),
        lambda X, y: LinearRegression().fit(X, y).predict(X[:1_000]),
    ),
    "summary": on_numbers(
        500, 8, lambda X, y: str(fit_linear(X, y).summary()), lambda X, y: str(ols(X, y).summary())
    ),
    "intervals": on_numbers(
        20_000,
        10,
        lambda X, y: fit_linear(X, y).intervals(X),
        lambda X, y: ols(X, y).get_prediction(sm.add_constant(X)).conf_int(),
    ),
    "influence": on_numbers(
        20_000,
        10,
        lambda X, y: fit_linear(X, y).influence(X, y),
        lambda X, y: ols(X, y).get_influence().cooks_distance,
    ),
    "HC3": on_numbers(
        20_000,
        10,
        lambda X, y: fit_linear(X, y, errors="HC3").summary(),
        lambda X, y: ols(X, y, cov_type="HC3").summary(),
    ),
    "Newey–West": on_numbers(
        1_000,
        5,
        lambda X, y: fit_linear(X, y, errors="HAC", lags=6).summary(),
        lambda X, y: ols(X, y, cov_type="HAC", cov_kwds={"maxlags": 6}).summary(),
    ),
    "variance inflation": on_numbers(2_000, 12, lambda X, y: fit_linear(X, y).vif(), inflation),
    "formula, with its tables": formula,
    "formula, a trend for each cluster": unit_trends,
    "formula, all pairs": all_pairs,
    "fit_sgd": on_numbers(
        5_000,
        10,
        lambda X, y: fit_sgd(X, y).predict(X[:20]),
        lambda X, y: make_pipeline(StandardScaler(), SGDRegressor()).fit(X, y).predict(X[:20]),
    ),
    "tree, its pruning path": on_numbers(
        1_000,
        10,
        lambda X, y: fit_regression_tree(X, y).pruning_path(),
        lambda X, y: DecisionTreeRegressor().cost_complexity_pruning_path(X, y),
    ),
    "tree, text without signal": text_without_signal,
    "tree, missing values": missing_values,
}
