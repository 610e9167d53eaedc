"""Required and unknown fields, and the conventions of statistics."""

import numpy as np
import pytest
import statsmodels.api as sm

from reference import InputError
from reference.oracle import Conventions, assert_linear, check
from reference.oracle.adapter import answer
from reference.oracle.conventions import declared
from reference.oracle.protocol import JUDGED_FIELDS
from reference.oracle.report import as_text
from tests.oracle.statisticians import statistician

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(24, 2)), RANDOM.normal(size=24)
FIRMS, COUNTS = np.arange(24) // 4, np.arange(24) % 3


def changed(change):
    return lambda request: change(answer(request))


def test_a_whole_reply_has_all_that_can_be_required():
    cases = {"tiers": ["hard"], "require": JUDGED_FIELDS}
    assert check(answer, **cases, models=["linear", "ridge", "robust_linear", "sgd"]).passed
    names = ("surrogate_regression_tree/stump", "pruned_classification_tree/zero-alpha")
    assert check(answer, ids=[f"{name}/0" for name in names], require=JUDGED_FIELDS).passed


@pytest.mark.parametrize("case", ["linear/plane/0", "linear/line-far-offset/0"])
def test_a_required_figure_must_be_there(case):
    subject = changed(lambda reply: reply | {"r_squared": None})
    assert check(subject, ids=[case], require=["coef"]).passed
    report = check(subject, ids=[case, "sgd/line/0"], require=["coef", "r_squared"])
    assert [result.status for result in report.results] == ["failed", "passed"]
    assert "lacks `r_squared`" in as_text(report)
    with pytest.raises(InputError, match="r_squared"):
        check(subject, require=["r2"])


def test_the_report_names_what_it_judged_and_what_it_did_not():
    def subject(request):
        reply = answer(request)
        nodes = [node | {"treshold": 1} for node in reply.get("nodes", [])] or None
        return reply | {"std_errors": [1], "nodes": nodes, "aic": 1}

    text = as_text(check(subject, ids=["ridge/plane/0", "regression_tree/xor/0"]))
    assert "Judged: coef×1, intercept×1, predictions×2, nodes×1" in text
    assert "Given but not judged: aic×2" in text
    assert "'std_errors' was not judged; the nearest is 'standard_errors'" in text
    assert "'nodes[].treshold' was not judged; the nearest is 'nodes[].threshold'" in text


def test_a_standard_error_that_is_far_too_small_is_wrong_on_the_hard_tier():
    def shrunk(reply):
        errors = [error and error / 32 for error in reply["standard_errors"]]
        return {"coef": reply["coef"], "intercept": reply["intercept"], "standard_errors": errors}

    options = {"tiers": ["hard"], "models": ["linear", "robust_linear"], "shrink": False}
    found = [result.judgement for result in check(changed(shrunk), **options).results]
    judged = [one for one in found if "standard_errors" in one.figures and one.verdict != "exact"]
    assert len(judged) >= 12
    assert {(one.verdict, one.hint) for one in judged} == {("wrong", "")}
    assert "all are 0.03125 times the expected" in judged[0].message


def asserted(fit, declaration, X=X, **options):
    figures = {"standard_errors": fit.bse, "p_values": fit.pvalues, "intervals": fit.conf_int()}
    conventions = Conventions(**declaration)
    return assert_linear(
        X, Y, fit.params[1:], fit.params[0], conventions=conventions, **figures, **options
    )


def clustered(X=X, **options):
    model = sm.OLS(Y, sm.add_constant(X))
    return model.fit(cov_type="cluster", cov_kwds={"groups": FIRMS, **options}, use_t=True)


OLS, BY_FIRM = sm.OLS(Y, sm.add_constant(X)), {"errors": "cluster", "clusters": FIRMS}
REPEATED = sm.OLS(Y.repeat(COUNTS), sm.add_constant(X).repeat(COUNTS, axis=0))
HAC = OLS.fit(cov_type="HAC", cov_kwds={"maxlags": 2, "use_correction": True}, use_t=True)


@pytest.mark.parametrize(
    ("fit", "declaration", "options"),
    [
        (OLS.fit(cov_type="HC1"), {"test_df": "normal"}, {"errors": "HC1"}),
        (clustered(df_correction=False), {"test_df": "cluster=n-p"}, BY_FIRM),
        (clustered(use_correction=False), {"small_sample": "1"}, BY_FIRM),
        (HAC, {"small_sample": ["HC3=1", "HAC=n/(n-p)"]}, {"errors": "HAC", "lags": 2}),
        (REPEATED.fit(), {"count": "weights"}, {"weights": COUNTS}),
        (sm.WLS(Y, OLS.exog, COUNTS).fit(), {"count": "all-rows"}, {"weights": COUNTS}),
    ],
)
def test_a_choice_of_statsmodels_passes_only_if_it_is_declared(fit, declaration, options):
    assert asserted(fit, declaration, **options).passes()
    with pytest.raises(AssertionError, match="wrong"):
        asserted(fit, {}, **options)
    with pytest.raises(AssertionError, match="wrong"):  # A declaration is checked too.
        asserted(OLS.fit(), {"small_sample": "1"})


def test_weights_that_are_not_whole_may_be_counts_too():
    weights = COUNTS + 0.3
    fit = sm.GLM(Y, OLS.exog, freq_weights=weights).fit(use_t=True)
    assert asserted(fit, {"count": "weights"}, weights=weights).passes()


def test_levels_that_are_nested_in_the_clusters_may_be_free():
    """With five indicators of firms, p is 8 if they count and 3 if not."""
    wide = np.column_stack([X, FIRMS[:, None] == np.arange(1, 6)])
    fit, options = clustered(wide), BY_FIRM | {"conventions": Conventions(nested_levels="free")}
    model = (wide, Y, fit.params[1:], fit.params[0])
    assert assert_linear(*model, standard_errors=fit.bse * (16 / 21) ** 0.5, **options).passes()
    assert assert_linear(*model, standard_errors=fit.bse, **BY_FIRM).passes()
    with pytest.raises(AssertionError, match="wrong"):
        assert_linear(*model, standard_errors=fit.bse, **options)


@pytest.mark.parametrize(
    ("fault", "case", "declaration"),
    [
        ("always centres R²", "no-intercept", {"centre_tss": "always"}),
        ("uncentred R²", "plane", {"centre_tss": "never"}),
        ("1 − cdf", "many-rows", {"digits": "p_values=14"}),
        (
            "no covariances",
            "plane",
            {"ignore": ["covariance", "confidence_intervals", "prediction_intervals"]},
        ),
    ],
)
def test_a_figure_may_be_defined_otherwise_or_be_coarse_or_left_out(fault, case, declaration):
    subject, options = statistician(fault=fault), {"ids": [f"linear/{case}/0"], "shrink": False}
    assert not check(subject, **options).passed
    assert check(subject, **options, conventions=Conventions(**declaration)).passed


def test_declared_digits_excuse_no_more_than_those():
    subject = changed(lambda reply: reply | {"rss": reply["rss"] * (1 + 3e-7)})
    for digits, passed in ((6, True), (7, False)):
        conventions = Conventions(digits=f"rss={digits}")
        report = check(subject, ids=["linear/plane/0"], conventions=conventions, shrink=False)
        assert report.passed == passed


def test_a_constant_ratio_is_named():
    fit = OLS.fit()
    with pytest.raises(AssertionError, match=r"the figure is √\(n/\(n − p\)\) times the expected"):
        assert_linear(
            X, Y, fit.params[1:], fit.params[0], standard_errors=fit.bse * (24 / 21) ** 0.5
        )


def test_declarations_go_to_the_command_line_and_back(exactfit):
    words = declared("pyfixest", ignore="f").options()
    assert words.count("--small-sample") == 3
    assert exactfit("cases", "--case", "linear/line/0", *words)[0] == 0
    status, _, remarks = exactfit("cases", "--small-sample", "HC4=1")
    assert (status, "'HC3'" in remarks) == (2, True)
