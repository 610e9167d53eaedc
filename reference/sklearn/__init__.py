"""scikit-learn's estimators with exact answers. They need the `sklearn` extra.

>>> LinearRegression().fit([[0], [1], [2]], [0, 0, 1]).intercept_
np.float64(-0.16666666666666666)
"""

from reference.data.extras import needs

with needs("sklearn"):
    from reference.sklearn.linear import LinearRegression, Ridge
    from reference.sklearn.sgd import SGDRegressor
    from reference.sklearn.trees import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "LinearRegression",
    "Ridge",
    "SGDRegressor",
]
