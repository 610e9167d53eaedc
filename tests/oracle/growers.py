"""CART in floats, written without the library: sound in several habits, and with one fault each."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

THRESHOLDS = {
    "midpoint": lambda a, b: a / 2 + b / 2,
    "lower": lambda a, b: a,
    "upper": lambda a, b: b,
    "third": lambda a, b: a + (b - a) / 3,
}

COARSE = {
    "compares gains to three decimals": lambda gain: round(gain, 3),
    "compares gains to four decimals": lambda gain: round(gain, 4),
    "compares gains to six decimals": lambda gain: round(gain, 6),
    "holds gains in float32": np.float32,
}


@dataclass
class Grower:
    threshold: str = "midpoint"
    strict: bool = False  # x < t goes left
    ties: str = "first"  # or "last", or "random"
    zero_gain: str = "split"  # or "stop", or "always": pure nodes too
    raw_sums: bool = False
    dtype: type = float
    fault: str = ""

    def __call__(self, request):
        if not request["model"].startswith(("regression", "classification", "nominal", "pruned")):
            return {"unsupported": "trees only"}
        self.params, self.random = dict(request["params"]), np.random.default_rng(0)
        self.classifies = "classification" in request["model"]
        X, y, new = (np.array(request[key], self.dtype) for key in ("X", "y", "predict"))
        w = np.array(request["weights"] or np.ones(len(y)), self.dtype)
        if self.fault == "takes weight zero for one":
            w[w == 0] = 1
        if self.fault == "holds y in float32":
            y = y.astype(np.float32).astype(float)
        self.nodes, self.risks = [], []
        self.grow(X[w > 0], y[w > 0], w[w > 0], 0)
        weight, self.cut = 1 if self.fault == "alphas not per weight" else w.sum(), set()
        if "alpha" in self.params:
            self.alphas(weight)
        reply = {"nodes": self.nodes, "predictions": [self.predict(row) for row in new]}
        if "path" in request["model"]:
            reply["alphas"] = self.alphas(weight)
        return reply

    def grow(self, X, y, w, depth):
        index, node = len(self.nodes), {"value": self.value(y, w)}
        self.nodes.append(node)
        self.risks.append(w @ (y != node["value"] if self.classifies else (y - node["value"]) ** 2))
        if self.fault == "prunes by impurity" and self.classifies:
            self.risks[-1] = w.sum() - sum(w[y == c].sum() ** 2 for c in set(y)) / w.sum()
        if not self.stops(y, w, depth) and (split := self.search(X, y, w)):
            left = self.goes_left(split, X)
            if left.any() and not left.all():
                node |= split | {"left": self.grow(X[left], y[left], w[left], depth + 1)}
                node["right"] = self.grow(X[~left], y[~left], w[~left], depth + 1)
        return index

    def stops(self, y, w, depth):
        fault, limit, least = self.fault, self.params["max_depth"], self.params["min_samples_split"]
        if limit is None:
            limit = 20 if fault == "caps the depth at 20" else np.inf
        limit += (fault == "grows one level too deep") - (fault == "stops one level early")
        least += (fault == "needs more than min_samples_split") - (fault == "splits one row short")
        size = w.sum() if fault == "min_samples_split counts weight" and least > 2 else len(y)
        pure = np.ptp(y) == 0 and self.zero_gain != "always"
        match fault:
            case "takes a variance below 1e-9 for pure":
                pure = y.var() < 1e-9
            case "takes close targets for pure":
                pure = np.allclose(y, y[0])
            case "compares only the end targets for purity":
                pure = y[0] == y[-1]
            case "stops at 95% purity":
                pure = np.unique(y, return_counts=True)[1].max() >= 0.95 * len(y)
        return pure or depth >= limit or size < least

    def search(self, X, y, w):
        fault, least, found = self.fault, self.params["min_samples_leaf"], []
        if fault == "searches without weights":
            w = np.ones(len(y))
        if fault == "searches with rounded weights":
            w = np.ceil(w)
        if fault == "needs more than min_samples_leaf" and least > 1:
            least += 1
        for j in range(X.shape[1] - (fault == "skips the last feature" and X.shape[1] > 1)):
            if fault == "looks at ten features at most" and j >= 10:
                break
            if fault == "gives up at a constant feature" and np.ptp(X[:, j]) == 0:
                break
            splits = self.splits(j, X[:, j], y)
            if not splits:
                continue
            masks = np.array([self.goes_left(split, X) for split in splits])
            counts = masks @ (w if fault == "min_samples_leaf counts weight" else np.ones(len(y)))
            total = w.sum() if fault == "min_samples_leaf counts weight" else len(y)
            sizes = np.minimum(counts, total - counts)
            if fault == "checks only the left leaf's size":
                sizes = counts
            late = fault in ("ignores min_samples_leaf", "drops a best split that is too small")
            usable = masks.any(1) & ~masks.all(1) & ((sizes >= least) | late | (least == 1))
            gains = self.gains(masks[usable], y, w)
            kept = np.flatnonzero(usable)
            found += [(gain, splits[k], sizes[k]) for gain, k in zip(gains, kept, strict=True)]
        if not found:
            return None
        if self.ties != "first":
            order = self.random.permutation(len(found)) if self.ties == "random" else None
            found = found[::-1] if order is None else [found[k] for k in order]
        if fault in COARSE:
            found = [(COARSE[fault](gain / w.sum()), *rest) for gain, *rest in found]
        gain, split, size = max(found, key=lambda candidate: candidate[0])
        if fault == "drops a best split that is too small" and size < least:
            return None
        if fault == "needs a gain of 1e-7" and gain / w.sum() < 1e-7:
            return None
        if fault == "needs a Gini gain of 0.001" and self.classifies and gain / w.sum() < 0.001:
            return None
        return None if self.zero_gain == "stop" and gain <= 0 else split

    def splits(self, j, x, y):
        values, fault = np.unique(x), self.fault
        if j in self.params.get("nominal", ()) and fault != "takes levels for numbers":
            levels = [int(value) for value in values]
            most = 1 if fault == "splits off one level only" else len(levels) // 2
            subsets = (s for size in range(1, most + 1) for s in combinations(levels, size))
            return [{"feature": j, "left_levels": list(subset)} for subset in subsets]
        if j in self.params.get("nominal", ()):
            return [{"feature": j, "left_levels": [*range(int(v) + 1)]} for v in values[:-1]]
        pairs = [*pairwise(values)]
        match fault:
            case "skips the first cut":
                pairs = pairs[1:] or pairs
            case "skips the last cut":
                pairs = pairs[:-1] or pairs
            case "tries 32 cuts at most":
                pairs = pairs[:: 1 + len(pairs) // 33]
            case "tries 255 cuts at most":
                pairs = pairs[:: 1 + len(pairs) // 256]
            case "forgets to sort":
                pairs = [*pairwise(x)]
            case "takes values within 1e-4 for equal":
                pairs = [(a, b) for a, b in pairs if b - a > 1e-4]
            case "cuts only where neighbouring targets differ":
                rows = sorted(zip(x, y, strict=True), key=lambda row: row[0])
                pairs = [(a, b) for (a, s), (b, t) in pairwise(rows) if s != t]
        thresholds = [THRESHOLDS[self.threshold](a, b) for a, b in pairs]
        if fault == "rounds thresholds to three decimals":
            thresholds = np.round(thresholds, 3)
        if fault == "takes a zero threshold for none":
            thresholds = [t for t in thresholds if t]
        return [{"feature": j, "threshold": t} for t in thresholds]

    def gains(self, masks, y, w):
        criterion, fault = self.params["criterion"], self.fault
        sides = [masks * w, ~masks * w]
        weights = [side.sum(1) for side in sides]
        if not self.classifies:
            d = y if self.raw_sums else y - np.average(y, weights=w)
            sums = [side @ d for side in sides]
            if fault in ("adds variances without shares", "splits on standard deviations"):
                spreads = [
                    (side @ d**2 / W - (S / W) ** 2).clip(0)
                    for side, S, W in zip(sides, sums, weights, strict=True)
                ]
                if fault == "splits on standard deviations":
                    return -sum(W * np.sqrt(v) for W, v in zip(weights, spreads, strict=True))
                return -sum(spreads)
            return (
                sum(S**2 / W for S, W in zip(sums, weights, strict=True)) - (w @ d) ** 2 / w.sum()
            )
        indicators = y[:, None] == np.unique(y)
        if fault == "counts eight classes at most":
            indicators = y[:, None].clip(0, 7) == np.unique(y.clip(0, 7))
        if fault == "sums over ten classes only":
            indicators = indicators[:, :10]
        shares = [side @ indicators / W[:, None] for side, W in zip(sides, weights, strict=True)]
        if fault == f"takes {criterion} for gini":
            criterion = "gini"
        if criterion == "twoing":
            power = 1 if fault == "forgets twoing's square" else 2
            return weights[0] * weights[1] / w.sum() * abs(shares[0] - shares[1]).sum(1) ** power

        def impurity(p):
            if fault == "splits on the error rate":
                return 1 - p.max(-1)
            if criterion == "gini":
                return 1 - (p**2).sum(-1)
            if fault.endswith("inside the logarithm"):
                return -(p * np.log2(p + float(fault.split()[1]))).sum(-1)
            return -(p * np.log2(np.where(p > 0, p, 1))).sum(-1)

        if fault == "takes the children's shares by rows":
            weights = [side.mean(1) * w.sum() for side in (masks, ~masks)]
        children = sum(W * impurity(p) for W, p in zip(weights, shares, strict=True))
        return w.sum() * impurity(w @ indicators / w.sum()) - children

    def value(self, y, w):
        fault = self.fault
        if fault == "leaves ignore weights":
            w = np.ones(len(y))
        if self.classifies:
            labels = np.unique(y)[:: -1 if self.ties == "last" else 1]
            if fault == "a leaf takes its first row's class":
                return y[0]
            return labels[(w @ (y[:, None] == labels)).argmax()]
        match fault:
            case "a leaf takes the median":
                return np.median(y)
            case "leaves are float32":
                return np.float32(np.average(y, weights=w))
            case "adds 1e-10 to a leaf's weight":
                return w @ y / (w.sum() + 1e-10)
            case "divides a weighted sum by the rows":
                return w @ y / len(y)
        return np.average(y, weights=w)

    def goes_left(self, split, X):
        x = X[..., split["feature"]]
        if "left_levels" in split:
            return np.isin(x, split["left_levels"])
        return x < split["threshold"] if self.strict else x <= split["threshold"]

    def predict(self, row):
        node, depth = self.nodes[0], 0
        while "left" in node and not (self.fault == "predicts from depth 8 at most" and depth == 8):
            if id(node) in self.cut:
                break
            left = self.goes_left(node, row)
            if self.fault == "fits with <= but predicts with <" and "threshold" in node:
                left = row[node["feature"]] < node["threshold"]
            if self.fault == "predicts from absolute values":
                left = self.goes_left(node, abs(row))
            node, depth = self.nodes[node["left" if left else "right"]], depth + 1
        return node["value"]

    def alphas(self, weight):
        inner = {i for i, node in enumerate(self.nodes) if "left" in node}

        def below(i):
            if i not in inner:
                return [i]
            return [i, *below(self.nodes[i]["left"]), *below(self.nodes[i]["right"])]

        def link(i):
            leaves = [self.risks[k] for k in below(i) if k not in inner]
            extra = len(leaves) - (self.fault != "divides by the leaves")
            return (self.risks[i] - sum(leaves)) / extra / weight

        alphas = [0.0]
        while inner:
            twigs = [i for i in inner if len(below(i)) == 3 or self.fault != "prunes only twigs"]
            weakest = min(twigs, key=link)
            alphas.append(link(weakest))
            limit = self.params.get("alpha", -1)
            if alphas[-1] < limit or (alphas[-1] == limit and self.fault != "keeps a tied link"):
                self.cut.add(id(self.nodes[weakest]))
            inner -= set(below(weakest))
        return alphas


SOUND = {
    "plain": Grower(),
    "last tie, lower value, stops": Grower("lower", ties="last", zero_gain="stop"),
    "random tie, upper value, <": Grower("upper", strict=True, ties="random"),
    "a third of the gap, splits pure nodes": Grower("third", strict=True, zero_gain="always"),
    "raw sums of squares": Grower(raw_sums=True, ties="last", zero_gain="stop"),
}

SOUND_IN_FLOAT32 = {"tree, float32": Grower(dtype=np.float32, ties="random")}

FAULTY = {
    "fits with <= but predicts with <": Grower("lower", fault="fits with <= but predicts with <"),
    **{
        fault: Grower(fault=fault)
        for fault in (
            # weighting
            "searches without weights",
            "searches with rounded weights",
            "takes weight zero for one",
            "takes the children's shares by rows",
            "min_samples_split counts weight",
            "min_samples_leaf counts weight",
            # the search
            "skips the last feature",
            "looks at ten features at most",
            "gives up at a constant feature",
            "skips the first cut",
            "skips the last cut",
            "tries 32 cuts at most",
            "tries 255 cuts at most",
            "forgets to sort",
            "takes values within 1e-4 for equal",
            "cuts only where neighbouring targets differ",
            "rounds thresholds to three decimals",
            "takes a zero threshold for none",
            *COARSE,
            "adds 1e-3 inside the logarithm",
            "adds 1e-7 inside the logarithm",
            "adds variances without shares",
            "splits on standard deviations",
            "splits on the error rate",
            "counts eight classes at most",
            "sums over ten classes only",
            "takes entropy for gini",
            "takes twoing for gini",
            "forgets twoing's square",
            "takes levels for numbers",
            "splits off one level only",
            # stopping
            "grows one level too deep",
            "stops one level early",
            "caps the depth at 20",
            "needs more than min_samples_split",
            "splits one row short",
            "needs more than min_samples_leaf",
            "ignores min_samples_leaf",
            "checks only the left leaf's size",
            "drops a best split that is too small",
            "needs a gain of 1e-7",
            "needs a Gini gain of 0.001",
            "takes a variance below 1e-9 for pure",
            "takes close targets for pure",
            "compares only the end targets for purity",
            "stops at 95% purity",
            # leaf values
            "leaves ignore weights",
            "a leaf takes its first row's class",
            "a leaf takes the median",
            "leaves are float32",
            "holds y in float32",
            "adds 1e-10 to a leaf's weight",
            "divides a weighted sum by the rows",
            # prediction
            "predicts from depth 8 at most",
            "predicts from absolute values",
        )
    },
}

FAULTY_PATHS = {
    fault: Grower(fault=fault)
    for fault in (
        "alphas not per weight",
        "divides by the leaves",
        "prunes only twigs",
        "prunes by impurity",
        "keeps a tied link",
    )
}
