"""Where formulas, the rule for rounded columns, weights and tests meet."""

import warnings
from fractions import Fraction
from functools import reduce
from operator import or_

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from reference import Accumulator, CollinearityWarning, InputError, fit_formula
from reference.linear.engine.row_blocks import RowBlock
from reference.linear.model_formula.parsing import parse_formula
from reference.models import load, save
from reference.plain.matrices import Matrix
from reference.plain.options.dependence import dependences, error_of
from reference.plain.options.input_rounding import rounding_of


def table(n=60):
    draw = np.random.default_rng(0)
    data = pd.DataFrame({name: draw.normal(size=n) for name in "yab"})
    return data.assign(
        g=draw.choice(list("pqr"), n),
        k=draw.integers(1, 5, n),
        w=draw.uniform(0.5, 2, n),
        F=draw.integers(40, 100, n),
        lat=draw.normal(40.7128, 0.004, n).round(6),
        lon=draw.normal(-74.006, 0.004, n).round(6),
        time=1_700_000_000 + draw.integers(0, 20_000, n),
        price=draw.uniform(1000, 1010, n).round(2),
    )


DATA = table()
CELSIUS = (DATA.F - 32) * 5 / 9


@pytest.mark.parametrize("C", [CELSIUS, CELSIUS.round(8), CELSIUS.astype("float32")])
@pytest.mark.parametrize(
    ("with_both", "with_one"),
    [
        ("log(F - 32) + log(C)", "log(F - 32)"),
        ("I(1/k) + I(F/k) + I(C/k)", "I(1/k) + I(F/k)"),
        ("a * F + a * C", "a * F"),
        ("F + I(C + 273.15)", "F"),
        ("F + I(C / 1000)", "F"),
        ("F + I(F^2) + I(C^2)", "F + I(F^2)"),
    ],
)
def test_a_term_takes_the_rounding_of_its_columns(with_both, with_one, C, tmp_path):
    data, formula = DATA.assign(C=C), f"y ~ {with_both}"
    with pytest.warns(CollinearityWarning):
        fit = fit_formula(formula, data)
    plain = fit_formula(f"y ~ {with_one}", data)
    assert fit.rank == plain.rank
    assert fit.predict(data) == pytest.approx(plain.predict(data), abs=1e-4)
    save(fit, tmp_path / "model.json")
    assert load(tmp_path / "model.json").rank == plain.rank
    chunks, parsed = Accumulator(), parse_formula(formula, data.columns)
    with warnings.catch_warnings(action="ignore"):
        assert chunks.add(data[7:], parsed).add(data[:7], parsed).fit() == fit


@pytest.mark.parametrize("terms", ["lat * lon", "time * price", "price + log(price) + sqrt(price)"])
def test_rounding_a_column_cannot_make_its_own_terms_dependent(terms):
    fit = fit_formula(f"y ~ {terms}", DATA)
    assert fit.rank == 4
    assert fit.exact == fit_formula(f"y ~ {terms}", DATA, exact_rank=True).exact


@pytest.mark.parametrize("places", [2, 4, 6, 8, 12])
@pytest.mark.parametrize("terms", ["a F C a:F a:C", "lat lon lat:lon", "lat C F lat:C lat:F"])
def test_the_rule_for_interactions_is_the_plain_one(terms, places):
    data = DATA.assign(C=CELSIUS.round(places), lat=DATA.lat.round(places))
    products = [[], *(term.split(":") for term in terms.split())]
    cells = {
        name: np.array([*map(Fraction, data[name].tolist())])
        for name in ("a", "F", "C", "lat", "lon")
    }
    error = {
        name: error_of(reduce(or_, map(rounding_of, data[name].tolist())), (x * x).mean())
        for name, x in cells.items()
    }
    ones = np.full(len(data), Fraction(1))
    Z = np.array([reduce(np.multiply, map(cells.get, names), ones) for names in products])
    errors = [{name: error[name] for name in names} for names in products]
    _, found = dependences(Matrix((Z @ Z.T).tolist()), errors, range(len(Z)))
    with warnings.catch_warnings(action="ignore"):
        fit = fit_formula("y ~ " + " + ".join(terms.split()), data)
    assert fit.rounded_terms == tuple(terms.split()[j - 1] for j in found)


def test_zero_residuals_among_many_weighted_levels_need_no_rationals(monkeypatch):
    draw = np.random.default_rng(1)
    data = pd.DataFrame({name: draw.uniform(1, 2, 400) for name in "yaw"})
    fit = fit_formula(
        "y ~ a + C(m)", data := data.assign(m=[*range(150)] * 2 + [*range(150, 250)]), "w"
    )
    of = RowBlock.of
    monkeypatch.setattr(RowBlock, "of", lambda *given: of(*given) if given[-1] else 1 / 0)
    assert not fit.residuals(data)[300:].any()


def test_thousands_of_empty_cells_cost_nothing():
    draw = np.random.default_rng(2)
    firm = draw.integers(0, 1500, 6000)
    data = pd.DataFrame({"firm": firm, "state": firm % 10, "y": draw.normal(size=6000)})
    fit = fit_formula("y ~ C(firm):C(state)", data)
    assert fit.rank == data.firm.nunique()
    assert fit.predict(data) == pytest.approx(data.groupby("firm").y.transform("mean"))
    with pytest.warns(CollinearityWarning):
        fit.predict(data[:1].assign(state=(firm[0] + 1) % 10))


def test_a_formula_never_takes_an_arrays_columns_in_its_own_order():
    array, framed = DATA[["y", "a", "b"]].to_numpy(), fit_formula("y ~ b + a", DATA, errors="HC1")
    for ambiguous in (lambda: framed.predict(array[:, 1:]), lambda: framed.residuals(array)):
        with pytest.raises(InputError, match="by name"):
            ambiguous()
    numbered = fit_formula("x0 ~ x2 + x1", array, errors="HC1")
    assert numbered.covariance().tolist() == framed.covariance().tolist()
    assert numbered.residuals(array).tolist() == framed.residuals(DATA).tolist()


def test_weights_may_be_a_name_wherever_they_are_asked_for():
    fit, theirs = fit_formula("y ~ a", DATA, "w"), smf.wls("y ~ a", DATA, weights=DATA.w).fit()
    assert fit.influence(DATA, weights="w").leverage == pytest.approx(
        np.einsum("ij,ji->i", theirs.model.wexog, theirs.model.pinv_wexog)
    )
    ends = theirs.get_prediction(DATA, weights=DATA.w).conf_int(obs=True)
    assert fit.intervals(DATA, "prediction", weights="w").lower == pytest.approx(ends[:, 0])
    names = ["y", "a", "w", "g"]
    from_array = fit_formula("y ~ a", DATA[names].to_numpy(), "w", names=names, errors="HC0")
    assert from_array.exact == fit.exact


@pytest.mark.parametrize(
    ("larger", "smaller"),
    [("a + g", "g - 1"), ("a + g - 1", "1"), ("a * g", "a:g"), ("a + g", "C(g, Treatment('q'))")],
)
def test_nested_fits_may_be_coded_differently(larger, smaller):
    ours = fit_formula(f"y ~ {larger}", DATA).test(fit_formula(f"y ~ {smaller}", DATA))
    theirs = anova_lm(*(smf.ols(f"y ~ {terms}", DATA).fit() for terms in (smaller, larger))).iloc[1]
    assert (ours.f, ours.df) == pytest.approx((theirs.F, theirs.df_diff))


def test_an_intercept_that_the_larger_fit_lacks_is_not_nested():
    with pytest.raises(InputError, match="not nested"):
        fit_formula("y ~ a + b - 1", DATA).test(fit_formula("y ~ 1", DATA))


def test_terms_are_found_by_the_names_that_users_type():
    fit = fit_formula("y ~ a * g + C(k) + poly(b, 2, raw=TRUE)", DATA)
    assert [fit.test(name).df for name in ("g:a", "C(k)", "k", "b", "b^2")] == [2, 3, 3, 2, 1]
    with pytest.raises(InputError, match="no term"):
        fit.test([["a"]])


def test_a_matrix_with_named_columns_goes_by_name():
    fit = fit_formula("y ~ a + b", DATA)
    assert fit.test(matrix={"a": [1], "b": [0], "(Intercept)": [0]}) == fit.test("a")
    with pytest.raises(InputError, match="Intercept"):
        fit.test(matrix={"a": [1], "b": [0], "const": [0]})
