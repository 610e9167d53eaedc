"""Functions in the style of tutorials, for `compare`. Each was written to be right or wrong."""

import math
import statistics
from collections import Counter, defaultdict
from itertools import pairwise
from math import log2

import numpy as np

RIGHT, WRONG = [], []


def right(result):
    return lambda function: RIGHT.append((result, function)) or function


def wrong(result):
    return lambda function: WRONG.append((result, function)) or function


@right("loss")
def loss_in_loops(X, y, beta):
    total = 0.0
    for i in range(len(y)):
        prediction = sum(X[i][j] * beta[j] for j in range(len(beta)))
        total += (y[i] - prediction) ** 2
    return total


@wrong("loss")
def loss_clipped(X, y, beta):
    return np.sum(np.clip(y - X @ beta, -1e6, 1e6) ** 2)


@wrong("loss")
def loss_halved_mean(X, y, beta):
    m = X.shape[0]
    return (1 / (2 * m)) * sum((row.dot(beta) - t) ** 2 for row, t in zip(X, y, strict=True))


@right("gradient")
def gradient_filled_in(X, y, beta):
    n, p = X.shape
    grad = np.zeros(p)
    for i in range(n):
        error = np.dot(X[i], beta) - y[i]
        for j in range(p):
            grad[j] += 2 * error * X[i, j]
    return grad


@right("gradient")
def gradient_of_the_mean(X, y, beta):
    errors = (X @ beta - y).reshape(-1, 1)
    return 2.0 * len(y) * np.mean(errors * X, axis=0)


@wrong("gradient")
def gradient_clipped_by_norm(X, y, beta):
    grad = 2 * X.T @ (X @ beta - y)
    norm = np.linalg.norm(grad)
    return grad if norm <= 1e6 else grad * 1e6 / norm


@right("sgd_step")
def step_on_a_copy(beta, x, y, alpha):
    error = y - sum(b * v for b, v in zip(beta, x, strict=True))
    new = beta.copy()
    for j, value in enumerate(x):
        new[j] += alpha * error * value
    return new


@wrong("sgd_step")
def step_in_place(beta, x, y, alpha):
    for j in range(len(beta)):
        beta[j] += alpha * (y - np.dot(beta, x)) * x[j]
    return beta


@right("log_likelihood")
def likelihood_by_densities(X, y, beta, sigma):
    total = 0
    for row, target in zip(X, y, strict=True):
        z = (target - np.dot(row, beta)) / sigma
        total += math.log(math.exp(-0.5 * z * z) / math.sqrt(2 * math.pi * sigma**2))
    return total


@wrong("log_likelihood")
def likelihood_with_a_floor(X, y, beta, sigma):
    sigma = max(sigma, 1e-8)
    rss = sum((y - X @ beta) ** 2)
    return -len(y) / 2 * np.log(2 * np.pi * sigma**2) - rss / (2 * sigma**2)


@right("coefficients")
def by_inverse(X, y):
    return np.linalg.inv(X.T.dot(X)).dot(X.T).dot(y)


@right("coefficients")
def by_solve(X, y):
    X, y = np.asarray(X, dtype=np.float64), np.array(y).astype(float).reshape(-1, 1)
    return np.linalg.solve(X.T @ X, X.T @ y).flatten()


@right("coefficients")
def by_lstsq(X, y):
    beta, *_ = np.linalg.lstsq(X, y, rcond=None)
    return beta


@right("coefficients")
def by_pinv(X, y):
    return np.linalg.pinv(X.T @ X) @ X.T @ y


@right("coefficients")
def by_cholesky(X, y):
    L = np.linalg.cholesky(X.T @ X)
    return np.linalg.solve(L.T, np.linalg.solve(L, X.T @ y))


@right("coefficients")
def by_qr(X, y):
    Q, R = np.linalg.qr(X)
    return np.linalg.solve(R, Q.T @ y)


@right("coefficients")
def by_elimination(X, y):
    p = len(X[0])
    A = [[sum(row[a] * row[b] for row in X) for b in range(p)] for a in range(p)]
    b = [sum(row[a] * t for row, t in zip(X, y, strict=True)) for a in range(p)]
    for col in range(p):
        pivot = max(range(col, p), key=lambda r: abs(A[r][col]))
        A[col], A[pivot], b[col], b[pivot] = A[pivot], A[col], b[pivot], b[col]
        for r in range(col + 1, p):
            factor = A[r][col] / A[col][col]
            A[r] = [u - factor * v for u, v in zip(A[r], A[col], strict=True)]
            b[r] -= factor * b[col]
    beta = [0.0] * p
    for r in reversed(range(p)):
        beta[r] = (b[r] - sum(A[r][c] * beta[c] for c in range(r + 1, p))) / A[r][r]
    return beta


@right("coefficients")
def by_gram_schmidt(X, y):
    n, p = X.shape
    Q, R = np.zeros((n, p)), np.zeros((p, p))
    for j in range(p):
        v = X[:, j].copy()
        for i in range(j):
            R[i, j] = Q[:, i] @ v
            v -= R[i, j] * Q[:, i]
        R[j, j] = np.linalg.norm(v)
        Q[:, j] = v / R[j, j]
    return np.linalg.solve(R, Q.T @ y)


@wrong("coefficients")
def with_a_hidden_ridge(X, y):
    return np.linalg.solve(X.T @ X + 1e-10 * np.eye(X.shape[1]), X.T @ y)


@wrong("coefficients")
def column_by_column(X, y):
    return [column @ y / (column @ column) for column in X.T]


@wrong("coefficients")
def refusing_a_small_determinant(X, y):
    gram = X.T @ X
    if abs(np.linalg.det(gram)) < 1e-12:
        return np.zeros(X.shape[1])
    return np.linalg.inv(gram) @ X.T @ y


@wrong("coefficients")
def by_too_few_steps(X, y):
    beta = np.zeros(X.shape[1])
    for _ in range(100):
        beta -= 0.01 * X.T @ (X @ beta - y) / len(y)
    return beta


@right("gini")
def gini_by_generator(p):
    return 1.0 - sum(share**2 for share in p)


@wrong("gini")
def gini_of_two_classes(p):
    return 2 * p[0] * (1 - p[0])


@right("entropy")
def entropy_by_generator(p):
    return -sum(share * log2(share) for share in p if share > 0)


@right("entropy")
def entropy_by_where(p):
    return -np.sum(np.where(p > 0, p * np.log2(p), 0.0))


@right("entropy")
def entropy_by_nansum(p):
    return np.nansum(-p * np.log(p)) / np.log(2)


@right("entropy")
def entropy_by_out(p):
    return -p @ np.log2(p, out=np.zeros_like(p), where=p != 0)


@wrong("entropy")
def entropy_with_epsilon(p):
    return -np.sum(p * np.log2(p + 1e-12))


@wrong("entropy")
def entropy_in_nats(p):
    return -sum(share * math.log(share) for share in p if share)


def entropy_of(counts, masked=True):
    p = counts / counts.sum()
    p = p[p > 0] if masked else p
    return -(p * np.log2(p)).sum()


@right("entropy_gain")
def information_gain(left, right, masked=True):
    share = left.sum() / (left.sum() + right.sum())
    children = share * entropy_of(left, masked) + (1 - share) * entropy_of(right, masked)
    return entropy_of(left + right, masked) - children


@wrong("entropy_gain")
def nan_on_a_pure_child(left, right):
    return information_gain(left, right, masked=False)


def gini_of(counts):
    total = sum(counts)
    return 0.0 if total == 0 else 1 - sum((c / total) ** 2 for c in counts)


@right("gini_gain")
def gini_decrease(left, right):
    parent = [a + b for a, b in zip(left, right, strict=True)]
    return gini_of(parent) - sum(sum(c) / sum(parent) * gini_of(c) for c in (left, right))


@wrong("gini_gain")
def gini_decrease_unweighted(left, right):
    return gini_of(left + right) - (gini_of(left) + gini_of(right)) / 2


@right("twoing")
def twoing_in_a_loop(left, right):
    n_left, n_right, distance = sum(left), sum(right), 0
    for a, b in zip(left, right, strict=True):
        distance += abs(a / n_left - b / n_right)
    return n_left * n_right / (n_left + n_right) ** 2 / 4 * distance**2


@right("variance_gain_from_rows")
def variance_reduction(left, right):
    parent = np.concatenate([left, right])
    w = len(left) / len(parent)
    return np.var(parent) - (w * np.std(left) ** 2 + (1 - w) * statistics.pvariance(right))


@wrong("variance_gain_from_rows")
def sample_variance_reduction(left, right):
    parent = np.append(left, right)
    spread = lambda v: v.var(ddof=1) if v.size > 1 else 0  # noqa: E731
    return spread(parent) - (left.size * spread(left) + right.size * spread(right)) / parent.size


@right("variance")
def variance_with_a_guard(weight, total, squares):
    return 0.0 if weight == 0 else squares / weight - (total / weight) ** 2


@right("critical_alpha")
def alpha_with_a_guard(root_risk, branch_risk, leaves):
    return float("inf") if leaves <= 1 else (root_risk - branch_risk) / (leaves - 1)


@right("gini_from_labels")
def gini_by_counter(y):
    impurity = 1
    for count in Counter(y).values():
        impurity -= (count / float(len(y))) ** 2
    return impurity


@right("gini_from_labels")
def gini_by_unique(y):
    _, counts = np.unique(y, return_counts=True)
    return 1.0 - np.sum(np.square(counts / counts.sum()))


@right("gini_from_labels")
def gini_by_bincount(y):
    return float(1 - ((np.bincount(y) / y.size) ** 2).sum())


@right("gini_from_labels")
def gini_by_masks(y):
    return sum(np.mean(y == c) * (1 - (y == c).mean()) for c in set(y))


@right("gini_from_labels")
def gini_of_a_list(labels):
    if not labels:
        return 0
    return 1 - sum((labels.count(c) / len(labels)) ** 2 for c in set(labels))


@right("gini_from_labels")
def gini_by_own_counts(y):
    counts, total = defaultdict(int), 0.0
    for label in y:
        counts[label] += 1
        total += 1
    return 1.0 - sum((c / total) ** 2 for c in counts.values())


@right("gini_from_labels")
def gini_by_float_counts(y):
    n = len(y)
    return 1.0 - sum((1.0 * np.sum(y == c) / n) ** 2 for c in np.unique(y))


@wrong("gini_from_labels")
def gini_if_no_label_is_absent(y):
    return 1 - sum(np.mean(y == c) ** 2 for c in range(len(set(y))))


@wrong("gini_from_labels")
def gini_with_epsilon(y):
    return 1 - np.sum((np.bincount(y) / (len(y) + 1e-10)) ** 2)


@wrong("gini_from_labels")
def gini_rounded(y):
    return round(gini_by_counter(y), 4)


@right("best_split")
def split_by_masks(X, y, margin=0):
    best, least = None, float("inf")
    for feature in range(X.shape[1]):
        for threshold in np.unique(X[:, feature]):
            left = X[:, feature] <= threshold
            if left.all() or not left.any():
                continue
            score = (left.sum() * np.var(y[left]) + (~left).sum() * np.var(y[~left])) / len(y)
            if score < least - margin:
                best, least = (feature, threshold), score
    return best


@wrong("best_split")
def split_with_a_margin(X, y):
    return split_by_masks(X, y, margin=1e-9)


@right("best_split")
def split_by_sweep(X, y, skips_ties=True, least_step=0):
    n, best, best_gain, total = len(y), None, 0.0, sum(y)
    for j in range(len(X[0])):
        pairs, running = sorted(zip([row[j] for row in X], y, strict=True), key=lambda p: p[0]), 0.0
        for i in range(1, n):
            running += pairs[i - 1][1]
            if skips_ties and pairs[i][0] - pairs[i - 1][0] <= least_step:
                continue
            gain = running**2 / i + (total - running) ** 2 / (n - i) - total**2 / n
            if gain > best_gain:
                best, best_gain = (j, (pairs[i - 1][0] + pairs[i][0]) / 2), gain
    return best


@wrong("best_split")
def split_between_equal_values(X, y):
    return split_by_sweep(X, y, skips_ties=False)


@wrong("best_split")
def split_that_merges_near_values(X, y):
    return split_by_sweep(X, y, least_step=1e-7)


@right("best_split")
def split_by_cumsum(X, y):
    n, found = len(y), []
    for j, column in enumerate(X.T):
        order = np.argsort(column, kind="stable")
        x, sums, counts = column[order], np.cumsum(y[order])[:-1], np.arange(1, n)
        scores = sums**2 / counts + (y.sum() - sums) ** 2 / (n - counts)
        scores = np.where(np.diff(x) > 0, scores, -np.inf)
        if len(scores) and np.isfinite(scores.max()):
            i = int(np.argmax(scores))
            found.append((scores[i], j, 0.5 * (x[i] + x[i + 1])))
    return max(found, key=lambda each: each[0])[1:] if found else None


@right("best_split")
def split_that_compares_a_nan(X, y):
    """The mean of an empty side is NaN, which is never the least."""
    feature, threshold, least = None, None, np.inf
    for j in range(X.shape[1]):
        for t in X[:, j]:
            left, right = y[X[:, j] <= t], y[X[:, j] > t]
            score = len(left) * left.var() + len(right) * np.mean((right - right.mean()) ** 2)
            if score < least:
                feature, threshold, least = j, t, score
    return feature, threshold


def sse(values):
    mean = sum(values) / len(values)
    return sum((v - mean) ** 2 for v in values)


def split_by_score(X, y, score, midpoint=lambda a, b: (a + b) / 2, order=sorted):
    def cost(split):
        sides = [], []
        for row, target in zip(X, y, strict=True):
            sides[0 if row[split[0]] <= split[1] else 1].append(target)
        return score(sides[0]) + score(sides[1])

    splits = [
        (j, midpoint(a, b))
        for j in range(len(X[0]))
        for a, b in pairwise(order(set(row[j] for row in X)))  # noqa: C401
    ]
    return min(splits, key=cost, default=None)


@right("best_split")
def split_after_a_test_of_purity(X, y):
    return None if np.var(y) == 0 else split_by_score(X, y, sse)


@wrong("best_split")
def split_unless_nearly_pure(X, y):
    return None if np.allclose(y, y[0]) else split_by_score(X, y, sse)


@wrong("best_split")
def split_by_unweighted_variance(X, y):
    return split_by_score(X, y, np.var)


@wrong("best_split")
def split_at_a_rounded_threshold(X, y):
    return split_by_score(X, y, sse, midpoint=lambda a, b: round((a + b) / 2, 2))


@wrong("best_split")
def split_among_the_first_values(X, y):
    return split_by_score(X, y, sse, order=lambda values: sorted(values)[:10])


@wrong("best_gini_split")
def split_by_error_rate(X, y):
    return split_by_score(X, y, lambda v: len(v) - max(Counter(v).values()))


class Tree:
    def __init__(self, n_classes=3):
        self.n_classes = n_classes

    def impurity(self, counts, n):
        return 1.0 - sum((count / n) ** 2 for count in counts)

    def best_split(self, X, y):
        m, best = y.size, None
        parent = [np.sum(y == c) for c in range(self.n_classes)]
        least = self.impurity(parent, m)
        for j in range(X.shape[1]):
            values, labels = zip(*sorted(zip(X[:, j], y, strict=True)), strict=True)
            left, right = np.zeros(self.n_classes), parent.copy()
            for i in range(1, m):
                left[labels[i - 1]] += 1
                right[labels[i - 1]] -= 1
                score = (i * self.impurity(left, i) + (m - i) * self.impurity(right, m - i)) / m
                if values[i] != values[i - 1] and score < least:
                    best, least = (j, (values[i] + values[i - 1]) / 2), score
        return best


right("best_gini_split")(Tree().best_split)
wrong("best_gini_split")(Tree(n_classes=2).best_split)
