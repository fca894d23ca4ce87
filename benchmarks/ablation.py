"""What each mechanism of learning adds, by taking it away.

    python benchmarks/ablation.py FOLDER [--cache FILE] [--seeds N] [--only MODEL ...]

The real tables are the 16 of quality.py that were tuned on, with its measure and its cache. The planted
ones are synthetic. Each figure is the change, and its standard error. Needs the `benchmarks` extra.
"""

import argparse
import warnings
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from mechanisms import GREEDY, WITHOUT, Patches
from planted import TRUE_RATES, customers, planted_table
from quality import TEST_SHARE, read_cache, results_of
from sklearn.metrics import roc_auc_score
from tables import ALSO_TUNED, Table, packaged_tables, tuned_tables

import rulemine
from rulemine.forms import form_of

PLANTED_ROWS = (1500, 6000)
NOISE_TABLES, NOISE_ROWS = 150, 500


def learned(model: str, table: Table, later: pd.DataFrame) -> tuple[np.ndarray, int]:
    """The scores of the later rows, and the number of rules."""
    frame, outcome = table
    known = frame.assign(outcome=np.where(outcome, "yes", "no"))
    form = "scorecard" if model == "scorecard" else "tree"
    grown = rulemine.grow(known, target="outcome", positive="yes", form=form)
    stored = grown._model
    rules = len(form_of(stored.form, stored.target).rules)
    if model != "ensemble":
        return grown.score(later)["score"].to_numpy(), rules
    if stored.ensemble is None:  # It found no pattern.
        return np.full(len(later), outcome.mean()), rules
    return grown.score(later, rank_by="ensemble")["score"].to_numpy(), rules


def edges_kept(model: str, tables: list[Table], ceilings: list[float], seeds: int) -> np.ndarray:
    """One figure for each table. Its seeds share rows, so they are not separate evidence."""
    kept = []
    for ((frame, outcome), ceiling), seed in product(zip(tables, ceilings, strict=True), range(seeds)):
        test = np.random.default_rng(seed).random(len(frame)) < TEST_SHARE
        scores, _ = learned(model, (frame[~test], outcome[~test]), frame[test])
        kept.append((roc_auc_score(outcome[test], scores) - 0.5) / (ceiling - 0.5))
    return np.reshape(kept, (len(tables), seeds)).mean(axis=1)


def errors_and_rules(model: str, seeds: int) -> np.ndarray:
    """On each planted table: the root mean square error of the rates, in points, and the number of rules."""
    later, found = customers(4000, seed=seeds), []
    for truth, rows, seed in product(TRUE_RATES, PLANTED_ROWS, range(seeds)):
        scores, rules = learned(model, planted_table(truth, rows, seed), later)
        found.append((100 * np.sqrt(np.mean((scores - TRUE_RATES[truth](later)) ** 2)), rules))
    return np.array(found).T


def fooled_by_noise(model: str) -> np.ndarray:
    """For each table of pure noise: 100 if the model gives its rows different scores, or else 0."""
    tables = (planted_table("noise", NOISE_ROWS, seed) for seed in range(NOISE_TABLES))
    return np.array([100.0 * (np.ptp(learned(model, table, table[0])[0]) > 0) for table in tables])


def measured(model: str, off: Patches, tables: list[Table], ceilings: list[float], seeds: int) -> list:
    with ExitStack() as stack:
        for name, stand_in in (off | (GREEDY if model == "greedy tree" else {})).items():
            stack.enter_context(patch(f"rulemine.learn.{name}", stand_in))
        real = edges_kept(model, tables, ceilings, seeds)
        return [real, *errors_and_rules(model, seeds), fooled_by_noise(model)]


def cell(change: np.ndarray, decimals: int) -> str:
    return f"{change.mean():+.{decimals}f} ± {change.std(ddof=1) / np.sqrt(len(change)):.{decimals}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=WITHOUT, default=list(WITHOUT))
    given = parser.parse_args()
    warnings.simplefilter("ignore", rulemine.RulemineWarning)
    tables = tuned_tables(given.folder) | packaged_tables(ALSO_TUNED)
    ceilings = [each["auc"] for each in results_of("ceiling", tables, read_cache(given.cache))]
    bench = list(tables.values()), ceilings, given.seeds
    for model in given.only:
        whole = measured(model, {}, *bench)
        print(f"\n| The {model} without | Edge kept | Planted: error | Planted: rules | Noise: fooled, % |")
        print("| --- | ---: | ---: | ---: | ---: |")
        for name, off in WITHOUT[model].items():
            changes = [now - before for now, before in zip(measured(model, off, *bench), whole, strict=True)]
            print(f"| {name} | {' | '.join(map(cell, changes, (3, 2, 2, 0)))} |", flush=True)


if __name__ == "__main__":
    main()
