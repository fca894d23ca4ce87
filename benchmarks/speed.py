"""Time rulemine beside scikit-learn and LightGBM in the same run, on the seeded synthetic table.

    python benchmarks/speed.py [grow score report scaling help] [--rows N] [--repeats N]

Each figure is the best of the repeats, but scikit-learn's slow fits run once. The peers get their
categories as ready-made codes, outside the clock; rulemine gets the frame with its text columns.
Processor time is shown beside the time on the clock because it changes less on a busy machine. Needs
the `benchmarks` extra, and Linux or macOS.
"""

import argparse
import os
import platform
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import pandas as pd
from sklearn.tree import DecisionTreeClassifier
from synthetic import TARGET, synthetic_table

import rulemine

DEPTH_FIVE = {"max_rules": 32, "max_depth": 5, "max_conditions": 5, "prune": "none"}
COMMAND = [sys.executable, "-m", "rulemine"]
# A child starts with its parent's peak memory, so a small process in between runs the one to measure.
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True)
class Seconds:
    clock: float
    processor: float


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], object], repeats: int) -> Seconds:
    runs = []
    for _ in range(repeats):
        clock, processor = time.perf_counter(), processor_seconds()
        work()
        runs.append((time.perf_counter() - clock, processor_seconds() - processor))
    return Seconds(*map(min, zip(*runs, strict=True)))


def compared(work: str, ours: Seconds, peer: str, theirs: Seconds) -> str:
    ratios = f"{ours.clock / theirs.clock:.3g} | {ours.processor / theirs.processor:.3g}"
    return f"| {work} | {ours.clock:.2f} s | {peer} | {theirs.clock:.2f} s | {ratios} |"


def as_codes(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    features = frame.drop(columns=TARGET)
    texts = list(features.select_dtypes(exclude="number"))
    codes = {name: pd.factorize(features[name])[0] for name in texts}
    return features.assign(**codes), frame[TARGET] == "yes", texts


def scikit_learn_tree(features: pd.DataFrame, outcome: pd.Series) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", max_depth=5, random_state=0).fit(features, outcome)


def grow_depth_five(frame: pd.DataFrame) -> "rulemine.Model":
    return rulemine.grow(frame, target=TARGET, **DEPTH_FIVE)


def grow(frame: pd.DataFrame, repeats: int) -> Iterator[str]:
    features, outcome, texts = as_codes(frame)
    settings = {"objective": "binary", "max_depth": 5, "num_leaves": 32, "verbose": -1}

    def lightgbm_tree() -> None:
        lightgbm.train(settings, lightgbm.Dataset(features, outcome, categorical_feature=texts), 1)

    ours, boosted = timed(lambda: grow_depth_five(frame), repeats), timed(lightgbm_tree, repeats)
    yield compared("`grow`", ours, "scikit-learn", timed(lambda: scikit_learn_tree(features, outcome), 1))
    yield compared("`grow`", ours, "one LightGBM tree", boosted)
    coded = frame.astype(dict.fromkeys([*texts, TARGET], "category"))
    ours = timed(lambda: grow_depth_five(coded), repeats)
    yield compared("`grow`, text as pandas categories", ours, "one LightGBM tree", boosted)


def score(frame: pd.DataFrame, repeats: int) -> Iterator[str]:
    features, outcome, texts = as_codes(frame)
    model, tree = grow_depth_five(frame), scikit_learn_tree(features, outcome)
    theirs = timed(lambda: tree.predict_proba(features), repeats)
    yield compared("`score`", timed(lambda: model.score(frame), repeats), "`predict_proba`", theirs)
    coded = frame.astype(dict.fromkeys(texts, "category"))
    ours = timed(lambda: model.score(coded), repeats)
    yield compared("`score`, text as pandas categories", ours, "`predict_proba`", theirs)


def report(frame: pd.DataFrame, repeats: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "synthetic.csv"
        frame.to_csv(table, index=False)
        command = [*COMMAND, "report", str(table), "--target", TARGET, "--out", str(Path(folder) / "report")]
        peaks = []

        def run() -> None:
            peaks.append(int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *command])))

        ours = timed(run, repeats)
        theirs = timed(lambda: scikit_learn_tree(*as_codes(pd.read_csv(table))[:2]), 1)
    yield compared("`report` from CSV, with the PDF", ours, "`read_csv` and scikit-learn", theirs)
    megabytes = max(peaks) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    yield f"| `report`, peak memory | {megabytes:,.0f} MB | | | | |"


def scaling(frame: pd.DataFrame, repeats: int) -> Iterator[str]:
    tenth = len(frame) // 10
    small, wide = synthetic_table(tenth), synthetic_table(tenth, columns=200)
    base = timed(lambda: grow_depth_five(small), repeats)
    for name, table in (("rows", frame), ("columns", wide)):
        ours = timed(lambda table=table: grow_depth_five(table), repeats)
        yield compared(f"`grow`, ten times the {name}", ours, f"`grow`, {tenth:,} x 20", base)


def help_page(frame: pd.DataFrame, repeats: int) -> Iterator[str]:
    ours = timed(lambda: subprocess.check_output([*COMMAND, "--help"]), repeats)
    theirs = timed(lambda: subprocess.check_output([sys.executable, "-c", "import click"]), repeats)
    yield compared("`--help`", ours, "Python importing click", theirs)


PARTS = {"grow": grow, "score": score, "report": report, "scaling": scaling, "help": help_page}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"From {', '.join(PARTS)}. Default: all.")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    frame = synthetic_table(arguments.rows)
    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print(f"{len(frame):,} rows; {machine}\n")
    print("| Work | rulemine | Peer | Peer's time | Ratio, clock | Ratio, processor |")
    print("| --- | ---: | --- | ---: | ---: | ---: |")
    for part in arguments.parts or PARTS:
        for line in PARTS[part](frame, arguments.repeats):
            print(line, flush=True)


if __name__ == "__main__":
    main()
