"""One scikit-learn script, run with its own estimators and then with ours."""

from functools import partial
from types import SimpleNamespace

import numpy as np
from scipy import sparse
from sklearn import linear_model, tree
from sklearn.ensemble import AdaBoostClassifier, BaggingRegressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

import reference.sklearn
from benchmarks.everyday.draws import about, classes, frame, numbers, shape

PEER = SimpleNamespace(**{**vars(linear_model), **vars(tree)})


def both(X, script):
    """`script` takes the module that it gets its estimators from."""
    return shape(X), partial(script, reference.sklearn), partial(script, PEER)


def fit_and_predict(X, y, name, *weights, **options):
    """Fit all rows, and predict a fifth of them."""
    new = X[: X.shape[0] // 5]
    return both(X, lambda m: getattr(m, name)(**options).fit(X, y, *weights).predict(new))


def plain(name, rows, columns, n_classes=None, **options):
    def job(rng):
        X, y = numbers(rng, *about(rng, rows, columns))
        return fit_and_predict(X, classes(y, n_classes) if n_classes else y, name, **options)

    return job


def weighted(rng):
    X, y = numbers(rng, *about(rng, 3_000, 15))
    return fit_and_predict(X, y, "LinearRegression", rng.uniform(0.5, 2, len(y)))


def many_targets(rng):
    rows, columns, targets = about(rng, 1_000, 20, 50)
    X, y = numbers(rng, rows, columns)
    return fit_and_predict(X, y[:, None] + rng.normal(size=(rows, targets)), "LinearRegression")


def polynomial_pipeline(rng):
    """About as many terms as rows, as with the 263 × 19 Hitters table."""
    X, y = numbers(rng, *about(rng, 263), 19)
    X = np.column_stack([X[:, :16].round(), rng.integers(2, size=(len(y), 3))])
    steps = PolynomialFeatures(2)
    return both(X, lambda m: cross_val_score(make_pipeline(steps, m.LinearRegression()), X, y))


def one_hot_pipeline(rng):
    table = frame(rng, *about(rng, 2_000), 2, about(rng, 30, 12, 5, 3))
    X, y = table.filter(like="g"), table.y
    steps = OneHotEncoder()
    return both(X, lambda m: make_pipeline(steps, m.LinearRegression()).fit(X, y).predict(X))


def ridge_search(rng):
    X, y = numbers(rng, *about(rng, 500, 20))
    grid = {"ridge__alpha": [0.01, 0.1, 1, 10]}
    steps = StandardScaler()
    return both(X, lambda m: GridSearchCV(make_pipeline(steps, m.Ridge()), grid).fit(X, y))


def descent(**options):
    def job(rng):
        X, y = numbers(rng, *about(rng, 5_000, 10))
        X = StandardScaler().fit_transform(X)
        return fit_and_predict(X, y, "SGDRegressor", random_state=0, **options)

    return job


def one_row(name):
    def job(rng):
        X, y = numbers(rng, *about(rng, 500, 10))
        ours, theirs = (getattr(m, name)().fit(X, y) for m in (reference.sklearn, PEER))
        return shape(X), partial(ours.predict, X[:1]), partial(theirs.predict, X[:1])

    return job


def sparse_tree(rng):
    rows, columns = about(rng, 2_000, 1_000)
    X = sparse.random(rows, columns, density=0.01, format="csr", random_state=rng)
    y = X @ rng.normal(size=columns) + rng.normal(size=rows) / 2
    return fit_and_predict(X, classes(y, 2), "DecisionTreeClassifier")


def tree_search(rng):
    X, y = numbers(rng, *about(rng, 600, 20))
    grid = {"max_depth": [2, 4, 8], "min_samples_leaf": [1, 10]}
    return both(X, lambda m: GridSearchCV(m.DecisionTreeClassifier(), grid).fit(X, classes(y, 2)))


def bagging(rng):
    X, y = numbers(rng, *about(rng, 1_000, 10))
    ensemble = partial(BaggingRegressor, random_state=0)
    return both(X, lambda m: ensemble(m.DecisionTreeRegressor()).fit(X, y).predict(X))


def boosting(rng):
    X, y = numbers(rng, *about(rng, 1_000, 10))
    ensemble, labels = partial(AdaBoostClassifier, n_estimators=30), classes(y, 2)
    return both(
        X, lambda m: ensemble(m.DecisionTreeClassifier(max_depth=1)).fit(X, labels).predict(X)
    )


JOBS = {
    "LinearRegression, tiny": plain("LinearRegression", 20, 2),
    "LinearRegression, small": plain("LinearRegression", 442, 10),
    "LinearRegression, medium": plain("LinearRegression", 5_000, 50),
    "LinearRegression, nearly square": plain("LinearRegression", 250, 120),
    "LinearRegression, hundreds of columns": plain("LinearRegression", 2_000, 300),
    "LinearRegression, wide": plain("LinearRegression", 50, 500),
    "LinearRegression, wider": plain("LinearRegression", 200, 1_000),
    "LinearRegression, weighted": weighted,
    "LinearRegression, many targets": many_targets,
    "LinearRegression, positive": plain("LinearRegression", 1_000, 30, positive=True),
    "LinearRegression, polynomial pipeline in five folds": polynomial_pipeline,
    "LinearRegression, one-hot pipeline": one_hot_pipeline,
    "LinearRegression, predicting one row": one_row("LinearRegression"),
    "Ridge, small": plain("Ridge", 1_000, 20),
    "Ridge, wide": plain("Ridge", 100, 1_000),
    "Ridge, grid search": ridge_search,
    "SGDRegressor": descent(),
    "SGDRegressor, stated eta0": descent(eta0=0.005),
    "tree classifier, tiny": plain("DecisionTreeClassifier", 150, 4, n_classes=3),
    "tree classifier, medium": plain("DecisionTreeClassifier", 5_000, 20, n_classes=2),
    "tree classifier, entropy": plain("DecisionTreeClassifier", 1_500, 15, 4, criterion="entropy"),
    "tree classifier, sqrt features": plain(
        "DecisionTreeClassifier", 2_000, 50, 2, max_features="sqrt"
    ),
    "tree classifier, sparse": sparse_tree,
    "tree classifier, grid search": tree_search,
    "tree classifier, boosted stumps": boosting,
    "tree regressor, small": plain("DecisionTreeRegressor", 442, 10),
    "tree regressor, depth 6": plain("DecisionTreeRegressor", 20_000, 8, max_depth=6),
    "tree regressor, bagged": bagging,
    "tree regressor, predicting one row": one_row("DecisionTreeRegressor"),
}
