"""The verdicts on the adapters in examples/: `python -m benchmarks.oracle_peers [SEEDS]`."""

import sys
from collections import Counter
from pathlib import Path

from benchmarks.harness import header, row
from reference.oracle import check
from reference.oracle.cases import TIERS, select
from reference.oracle.protocol import LINEAR_MODELS
from reference.oracle.results import count

SEEDS = int(sys.argv[1]) if sys.argv[1:] and sys.argv[1].isdigit() else 1
EXAMPLES = Path(__file__).parents[1] / "examples"
PEERS = {
    "scikit-learn": ([sys.executable, EXAMPLES / "sklearn_adapter.py"], "sklearn"),
    "statsmodels": ([sys.executable, EXAMPLES / "statsmodels_adapter.py"], None),
    "R": (["Rscript", EXAMPLES / "r_adapter.R"], "rpart"),
    "XGBoost": ([sys.executable, EXAMPLES / "boosters_adapter.py", "xgboost"], "xgboost"),
    "LightGBM": ([sys.executable, EXAMPLES / "boosters_adapter.py", "lightgbm"], "lightgbm"),
    "ml.js": (["node", EXAMPLES / "mljs_adapter.js"], None),
}


def counted(results):
    return ", ".join(f"{number:,} {verdict}" for verdict, number in count(results).items())


if __name__ == "__main__":
    ids = [case.id for seed in range(SEEDS) for case in select(seed=seed)]
    faults = Counter()
    header("subject", *TIERS)
    for name, (command, preset) in PEERS.items():
        report = check(command, ids=ids, conventions=preset, timeout=120, shrink=False)
        tried = [r for r in report.results if r.judgement.verdict != "unsupported"]
        for kind, linear in (("least squares", True), ("trees", False)):
            if own := [r for r in tried if (r.case.model in LINEAR_MODELS) == linear]:
                row(
                    f"{name}, {kind}",
                    *(counted([r for r in own if r.case.tier == t]) for t in TIERS),
                )
        if name != "ml.js":  # whose failures are too many to list
            faults.update((name, r.case.id.rpartition("/")[0]) for r in report.having("failed"))
    header("subject", "case that fails the run", "seeds")
    for (name, case), seeds in faults.items():
        row(name, case, str(seeds))
