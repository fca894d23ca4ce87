"""How well a saved model ranks a contact list: by its rules, by its ensemble, and by both.

    python benchmarks/lists.py FOLDER

The tables, the test rows and the ceiling are those of quality.py. Needs the `benchmarks` extra.
"""

import argparse
import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from quality import SEEDS, TEST_SHARE, read_cache, results_of
from sklearn.metrics import roc_auc_score
from tables import table_groups

import rulemine

WAYS = ("rules, then by lot", "rules, then the ensemble", "the ensemble alone")


def measure(frame: pd.DataFrame, outcome: np.ndarray, seed: int, folder: Path) -> list[tuple[float, float]]:
    """For each way to rank the test rows: the AUC, and the share of hits in the top tenth."""
    test = np.random.default_rng(seed).random(len(frame)) < TEST_SHARE
    known = frame.assign(outcome=np.where(outcome, "yes", "no"))[~test]
    rulemine.grow(known, target="outcome", positive="yes").save(path := folder / "model.json")
    stored, model = json.loads(path.read_bytes()), rulemine.load(path)
    path.write_text(json.dumps(stored | {"ensemble": None}))
    later, hits = frame[test].reset_index(drop=True), outcome[test]
    lists = [
        rulemine.load(path).contacts(later, control=0),
        model.contacts(later, control=0),
        model.contacts(later, control=0, rank_by="ensemble" if stored["ensemble"] else "rules"),
    ]
    ranked = [hits[each.index] for each in lists]
    return [(roc_auc_score(each, -np.arange(len(each))), each[: len(each) // 10].mean()) for each in ranked]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, help="the JSON file in which quality.py keeps the ceiling")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rulemine.RulemineWarning)
    known = read_cache(arguments.cache)
    for title, tables in table_groups(arguments.folder).items():
        ceilings = np.array([each["auc"] for each in results_of("ceiling", tables, known)])
        with tempfile.TemporaryDirectory() as folder:
            found = [[measure(*table, seed, Path(folder)) for seed in SEEDS] for table in tables.values()]
        print(f"\n{title}\n")
        print("| ranked by | " + " | ".join(tables) + " | edge kept | hits in the top tenth |")
        print("|" + " --- |" * (len(tables) + 3))
        for way, (aucs, hits) in zip(WAYS, np.mean(found, axis=1).transpose(1, 2, 0), strict=True):
            figures = [f"{each:.3f}" for each in (*aucs, np.mean((aucs - 0.5) / (ceilings - 0.5)))]
            print("| " + " | ".join([way, *figures, f"{hits.mean():.1%}"]) + " |", flush=True)


if __name__ == "__main__":
    main()
