"""The other kinds of tree in floats, written without the library: sound, or with one fault."""

import math
from itertools import combinations, pairwise, product

import numpy as np

KINDS = ("absolute", "poisson", "cost", "multiway", "best_side", "surrogate")


class VariantGrower:
    def __init__(self, fault=""):
        self.fault = fault

    def __call__(self, request):
        if not request["model"].startswith(KINDS):
            return {"unsupported": "the newer trees only"}
        self.model, self.params = request["model"], request["params"]
        self.X, self.y = np.array(request["X"], float), np.array(request["y"])
        self.w = np.array(request["weights"] or np.ones(len(self.y)))
        self.classifies = "classification" in self.model
        if self.classifies:
            self.weigh_classes()
        self.nodes, self.importances = [], np.zeros(self.X.shape[1])
        self.grow(np.arange(len(self.y)), 0)
        leaves = [self.leaf_of(row) for row in np.array(request["predict"], float)]
        reply = {"nodes": self.nodes, "predictions": [leaf["value"] for leaf in leaves]}
        if self.classifies:
            reply["probabilities"] = [leaf["shares"] for leaf in leaves]
        return reply | {"importances": self.importances}

    def weigh_classes(self):
        indicators = self.y[:, None] == np.arange(self.y.max() + 1)
        priors, costs = self.params.get("priors"), self.params.get("costs")
        self.raw = self.counts = indicators * self.w[:, None]
        if priors and self.fault != "ignores priors":
            self.counts = self.raw * priors / self.raw.sum(0) ** (self.fault != "priors as weights")
        self.costs = np.array(costs or 1 - np.eye(indicators.shape[1]))
        self.costs = self.costs.T if self.fault == "transposes costs" else self.costs
        self.altered = self.counts * (
            1 if self.fault == "splits without costs" else self.costs.sum(1)
        )

    def loss(self, rows):
        y, w, criterion = self.y[rows], self.w[rows], self.params["criterion"]
        if self.classifies:
            counts = self.altered[rows].sum(0)
            return counts.sum() - counts @ counts / counts.sum()
        if self.fault == "splits on squares":
            criterion = "squared_error"
        if criterion == "absolute_error":
            return min(w @ abs(y - value) for value in y)
        mean = np.average(y, weights=w)
        if criterion == "poisson" and not mean:
            return 0 if self.fault == "allows a child of zeros" else math.inf
        return -2 * (w @ y) * np.log(mean) if criterion == "poisson" else w @ (y - mean) ** 2

    def leaf(self, rows):
        y, w = self.y[rows], self.w[rows]
        if self.classifies:
            counts = self.counts[rows].sum(0)
            shown = {
                "smooths probabilities": counts + 1,
                "probabilities without priors": self.raw[rows].sum(0),
            }.get(self.fault, counts)
            value = (
                counts.argmax()
                if self.fault == "labels without costs"
                else (counts @ self.costs).argmin()
            )
            return {"value": value, "shares": shown / shown.sum()}
        if self.params["criterion"] == "absolute_error" and self.fault != "a leaf takes the mean":
            return {
                "value": np.median(y)
                if self.fault == "an unweighted median"
                else np.median(np.repeat(y, w.astype(int)))
            }
        return {"value": np.average(y, weights=w)}

    def splits(self, j, x):
        values = np.unique(x[~np.isnan(x)])
        most = self.params.get("branches", 2)
        most = {"only two branches": 2, "a branch too many": most + 1}.get(self.fault, most)
        if j in self.params.get("nominal", ()):
            for own in product(range(most), repeat=len(values)):
                levels = [values[np.equal(own, b)].astype(int).tolist() for b in set(own)]
                yield from [{"levels": levels}] * (len(levels) > 1)
            return
        sides = [False]
        if self.model.startswith("best_side"):
            sides += [True] * (self.fault != "gaps always go right")
            if self.fault != "never parts the gaps alone":
                yield {"thresholds": [1e300], "missing_left": False}
        for count, side in product(range(1, most), sides):
            for cuts in combinations([(a + b) / 2 for a, b in pairwise(values)], count):
                yield {"thresholds": [*cuts], "missing_left": side}

    def branches(self, node, X, final=True):
        x = X[:, node["feature"]]
        if "levels" in node:
            return np.array([np.isin(x, own) for own in node["levels"]]).argmax(0)
        found = np.where(np.isnan(x), -1, np.searchsorted(node["thresholds"], x))
        for other in node.get("surrogates", ()):
            z = X[:, other["feature"]]
            found = np.where(
                (found < 0) & ~np.isnan(z), (z > other["threshold"]) ^ other["reversed"], found
            )
        return np.where(found < 0, not node["missing_left"], found) if final else found

    def grow(self, rows, depth):
        index, X = len(self.nodes), self.X[rows]
        self.nodes.append(node := self.leaf(rows))
        if np.ptp(self.y[rows]) == 0 or depth == self.params["max_depth"]:
            return index
        found, stand_ins = [], self.model.startswith("surrogate")
        for j in range(X.shape[1]):
            for rule in self.splits(j, X[:, j]):
                split = {"feature": j, **rule}
                taken = self.branches(
                    split, X, not stand_ins or self.fault == "scores the gaps too"
                )
                count = len(split.get("levels") or [0, *split["thresholds"]])
                parts = [rows[taken == branch] for branch in range(count)]
                if min(map(len, parts)) >= self.params["min_samples_leaf"]:
                    gain = self.loss(rows[taken >= 0]) - sum(map(self.loss, parts))
                    found += [(gain, split, count)] * bool(gain > -math.inf)
        if found:
            gain, split, count = max(found, key=lambda candidate: candidate[0])
            credit = {
                "importances count splits": 1,
                "importances ignore sizes": gain / self.w[rows].sum(),
            }
            self.importances[split["feature"]] += credit.get(self.fault, gain)
            node |= split
            if stand_ins:
                self.add_surrogates(node, X)
            taken = self.branches(node, X)
            node["children"] = [self.grow(rows[taken == b], depth + 1) for b in range(count)]
        return index

    def add_surrogates(self, node, X):
        taken = self.branches(node, X, final=False)
        sizes, found = np.bincount(taken[taken >= 0]), []
        for j in {*range(X.shape[1])} - {node["feature"]}:
            known = (taken >= 0) & ~np.isnan(X[:, j])
            z, values = X[known, j], np.unique(X[~np.isnan(X[:, j]), j])
            ways = [False, True][: 1 if self.fault == "never reverses a surrogate" else 2]
            tried = [
                (
                    ((z > t) ^ way == taken[known]).sum(),
                    {"feature": j, "threshold": t, "reversed": way},
                )
                for t, way in product((values[1:] + values[:-1]) / 2, ways)
                if 2 <= (z > t).sum() <= len(z) - 2
            ]
            found += sorted(tried, key=lambda pair: -pair[0])[:1]
        found.sort(
            key=lambda pair: pair[0], reverse=self.fault != "tries the worst surrogate first"
        )
        least = 0 if self.fault == "keeps useless surrogates" else sizes.max()
        node["surrogates"] = [rule for agreement, rule in found if agreement > least]
        node["missing_left"] = bool(sizes[0] >= sizes[1]) ^ (
            self.fault == "gaps go the lighter way"
        )

    def leaf_of(self, row):
        node = self.nodes[0]
        while "children" in node:
            node = self.nodes[node["children"][self.branches(node, row[None])[0]]]
        return node


FAULTS = {
    # fault: the start of the models that show it, what is wrong there, and words of the hint
    "splits on squares": ("absolute", "split", ""),
    "a leaf takes the mean": ("absolute", "leaf value", ""),
    "an unweighted median": ("absolute", "leaf value", ""),
    "allows a child of zeros": ("poisson", "forbidden split", ""),
    "ignores priors": ("cost", "split", "priors are ignored"),
    "priors as weights": ("cost", "probabilities", ""),
    "transposes costs": ("cost", "split", "costs are transposed"),
    "splits without costs": ("cost", "split", ""),
    "labels without costs": ("cost", "leaf value", ""),
    "smooths probabilities": ("cost", "probabilities", ""),
    "probabilities without priors": ("cost", "probabilities", ""),
    "only two branches": ("multiway", "split", "two branches"),
    "a branch too many": ("multiway", "forbidden split", ""),
    "gaps always go right": ("best_side", "split", ""),
    "never parts the gaps alone": ("best_side", "split", ""),
    "importances count splits": ("best_side", "importances", "count the splits"),
    "importances ignore sizes": ("best_side", "importances", "not weighted"),
    "scores the gaps too": ("surrogate", "split", ""),
    "never reverses a surrogate": ("surrogate", "surrogates", ""),
    "tries the worst surrogate first": ("surrogate", "surrogates", ""),
    "keeps useless surrogates": ("surrogate", "surrogates", ""),
    "gaps go the lighter way": ("surrogate", "surrogates", ""),
}
