"""Time and peak memory of every command and question, beside a peer or a floor, as one Markdown table.

    python benchmarks/speed.py FOLDER [ROW ...] [--scale SHARE] [--repeats N]

FOLDER keeps the synthetic inputs between runs (3.5 GB). Put IBM's telco.csv there for the row of that name.
ROW picks the rows whose names start with it. docs/method/performance.md has the method and the results.
Needs the `benchmarks` extra, and Linux or macOS.
"""

import argparse
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
MILLION = 1_000_000


class Side(NamedTuple):
    """A `rulemine` command, or a function of speed_sides.py with its arguments.

    `{out}` is a path in an empty folder. Any other `{name}` is the file that speed_inputs.py makes for it.
    """

    title: str
    command: str


class Case(NamedTuple):
    """`rows` is None for an input of one size only."""

    name: str
    rows: int | None
    ours: Side
    peer: Side


class Cost(NamedTuple):
    clock: float
    processor: float
    megabytes: float


def read_by_pandas(table: str) -> Side:
    return Side("floor: pandas reads the file", f"read_csv {{{table}}}")


def scikit_learn(table: str, target: str = "y") -> Side:
    return Side("a scikit-learn script prints a tree", f"print_tree {{{table}}} {target}")


REPORT = "rulemine report {table} --target y --out {out}"
SCORE = "rulemine score {model} {table} --out {out}"
LOG = "{log} --id customer --order-date date --amount total"
CHANGE = Side("`change`", "rulemine change {history} --target y --period month --out {out}")
LIFETIME = Side("`lifetime`", "rulemine lifetime {history} --duration tenure --target y --out {out}")
BASKETS = Side("`baskets`", "rulemine baskets {log} --product product --order-id order --out {out}")
GROW = Side("Python: `grow`, depth 5", "grow {frame}")
OUR_SQL = Side("DuckDB runs our SQL", "run_sql {sql} {table} {out}.csv")
BEST_BY_SQL = Side("DuckDB runs our SQL", f"{OUR_SQL.command} 5000")
START = Side("floor: Python imports pandas", "import_pandas")

# fmt: off
CASES = [
    Case("help", None, Side("`--help`", "rulemine --help"), START),
    Case("demo", None, Side("`demo`", "rulemine demo --out {out}"), START),
    Case("sql", None, Side("`sql`", "rulemine sql {model} --dialect duckdb --table t"), START),
    Case("explain", None, Side("`explain`", "rulemine explain {model}"), START),
    Case("inspect", 100_000, Side("`inspect`", "rulemine inspect {table}"), read_by_pandas("table")),
    Case("telco", None,
         Side("`report` on telco", "rulemine report {telco} --target Churn --out {out}"),
         scikit_learn("telco", "Churn")),
    Case("report", MILLION, Side("`report`", REPORT), scikit_learn("table")),
    Case("report-awkward", 100_000,
         Side("`report`: long text, many categories, blanks", REPORT.replace("table", "awkward")),
         scikit_learn("awkward")),
    Case("report-wide", 3_000,
         Side("`report`: 500 columns", REPORT.replace("table", "wide")),
         scikit_learn("wide")),
    Case("report-parquet", 50 * MILLION,
         Side("`report` on Parquet files", REPORT.replace("table", "lake")),
         Side("floor: DuckDB reads every cell", "scan {lake}")),
    Case("c45", 100_000,
         Side("`report --algorithm c45`", f"{REPORT} --algorithm c45"),
         Side("`--algorithm cart`", f"{REPORT} --algorithm cart")),
    Case("run", 100_000, Side("`run`, a saved report", "rulemine run {job}"), scikit_learn("table")),
    Case("campaign", 100_000,
         Side("`report --treatment`", REPORT.replace("table", "history") + " --treatment arm"),
         read_by_pandas("history")),
    Case("compare", 100_000,
         Side("`compare`", "rulemine compare {model} {table} --out {out}"),
         read_by_pandas("table")),
    Case("change", 100_000, CHANGE, read_by_pandas("history")),
    Case("lifetime", 100_000, LIFETIME, read_by_pandas("history")),
    Case("baskets", MILLION, BASKETS, read_by_pandas("log")),
    Case("orders", MILLION,
         Side("`report` on an order log", f"rulemine report {LOG} --target lapsed --out {{out}}"),
         read_by_pandas("log")),
    Case("customers", MILLION,
         Side("`customers`", f"rulemine customers {LOG} --out {{out}}.csv"),
         read_by_pandas("log")),
    Case("score", MILLION, Side("`score`, CSV to CSV", f"{SCORE}.csv"), OUR_SQL),
    Case("score-awkward", 200_000,
         Side("`score`: long text, many categories, blanks", f"{SCORE}.csv".replace("table", "awkward")),
         Side(OUR_SQL.title, OUR_SQL.command.replace("table", "awkward"))),
    Case("score-workbook", 100_000,
         Side("`score`, to a workbook", f"{SCORE}.xlsx"),
         Side("pandas' `to_excel`", "to_excel {sql} {table} {out}.xlsx")),
    Case("list", MILLION,
         Side("`score --top 5000`, with a key", f"{SCORE}.csv --top 5000 --id customer_id"),
         BEST_BY_SQL),
    Case("python-grow", MILLION, GROW, Side("scikit-learn, entropy", "grow_scikit_learn {frame}")),
    Case("python-grow-lightgbm", MILLION, GROW, Side("one LightGBM tree", "grow_lightgbm {frame}")),
    Case("python-c45", 100_000,
         Side("Python: `grow`, C4.5", "grow_by c45 {frame}"),
         Side("the same, CART", "grow_by cart {frame}")),
    Case("python-mine", 100_000,
         Side("Python: `mine`", "mine {frame}"),
         Side("scikit-learn, entropy", "grow_scikit_learn {frame}")),
    *(Case(f"python-{name}", rows, Side(f"Python: `{name}`", f"ask {name} {{{table}}} {options}"),
           Side("floor: `read_csv`", f"read_frame {{{table}}}"))
      for name, rows, table, options in [
          ("compare", 100_000, "table", "model={model}"),
          ("change", 100_000, "history", "target=y period=month"),
          ("lifetime", 100_000, "history", "duration=tenure target=y"),
          ("baskets", MILLION, "log", "product=product order_id=order")]),
    Case("python-score", MILLION,
         Side("Python: `Model.score`", "score {frame} {model}"),
         Side("scikit-learn's `predict_proba`", "predict_proba {frame}")),
    Case("page-report", 100_000,
         Side("Web page: from upload to the report", "page {table} {out} target=y"),
         Side("the command", REPORT)),
    Case("page-list", 100_000,
         Side("Web page: from upload to a list", "page {table} {out} target=y top=5000"),
         Side("the command, for the report alone", REPORT)),
    Case("page-change", 100_000,
         Side("Web page: `change`", "page {history} {out} question=change target=y period=month"),
         CHANGE._replace(title="the command")),
    Case("page-lifetime", 100_000,
         Side("Web page: `lifetime`", "page {history} {out} question=lifetime target=y duration=tenure"),
         LIFETIME._replace(title="the command")),
    Case("page-baskets", MILLION,
         Side("Web page: `baskets`", "page {log} {out} question=baskets product=product order_id=order"),
         BASKETS._replace(title="the command")),
]
# fmt: on


def measure(*arguments: str) -> Cost:
    """Run Python with these arguments. A side that times only a part of itself prints that part's seconds.

    A child's peak memory starts from its parent's, so this process imports nothing large.
    """
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    if status:
        raise ChildProcessError(f"{shlex.join(arguments)} failed:\n{printed}")
    if part := re.search(r"^timed: (\S+) (\S+)$", printed, re.MULTILINE):
        seconds = float(part[1]), float(part[2])
    return Cost(*seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


@cache
def input_file(name: str, rows: int | None, folder: Path) -> str:
    """Return the path of an input, which is made unless it is there."""
    command = [sys.executable, HERE / "speed_inputs.py", name, str(rows or 0), folder]
    if (made := subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)).returncode:
        raise ChildProcessError(f"There is no input '{name}'.")
    return made.stdout.strip()


@cache
def cost_of(command: str, rows: int | None, folder: Path, repeats: int) -> Cost:
    """Return the least of each figure over the repeats."""
    program, *words = command.split()
    start = ["-m", program] if program == "rulemine" else [str(HERE / "speed_sides.py"), program]
    inputs = {name: input_file(name, rows, folder) for name in set(re.findall(r"{(\w+)}", command)) - {"out"}}
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            runs.append(measure(*start, *(word.format(out=f"{scratch}/out", **inputs) for word in words)))
    return Cost(*map(min, zip(*runs, strict=True)))


def row_of(case: Case, folder: Path, scale: float, repeats: int) -> list[str]:
    rows = case.rows and round(case.rows * scale)
    ours, peer = (cost_of(side.command, rows, folder, repeats) for side in (case.ours, case.peer))
    growth = ["", ""]
    if rows:
        small = cost_of(case.ours.command, rows // 10, folder, repeats)
        growth = [shown(small), f"{ours.clock / small.clock:.1f}, {ours.megabytes / small.megabytes:.1f}"]
    ratios = [f"{ours.clock / peer.clock:.2f}", f"{ours.processor / peer.processor:.2f}"]
    return [
        case.ours.title,
        f"{rows:,}" if rows else "",
        shown(ours),
        case.peer.title,
        shown(peer),
        *ratios,
        *growth,
    ]


def shown(cost: Cost) -> str:
    return f"{cost.clock:.{2 if cost.clock < 1 else 1}f} s, {cost.megabytes:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("picked", nargs="*", metavar="row", help=" ".join(case.name for case in CASES))
    parser.add_argument("--scale", type=float, default=1.0, help="a share of each input's rows, such as 0.1")
    parser.add_argument("--repeats", type=int, default=1)
    given = parser.parse_args()
    if not (cases := [case for case in CASES if case.name.startswith(tuple(given.picked) or "")]):
        parser.error("no row has such a name")
    (folder := given.folder.resolve()).mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Rows | rulemine | Beside | Its cost | Ratio, clock | Ratio, processor ", end="")
    print("| rulemine, a tenth of the rows | Growth: time, memory |")
    print("| --- | ---: | ---: | --- |" + " ---: |" * 5)
    failed = []
    for case in cases:
        try:
            print(f"| {' | '.join(row_of(case, folder, given.scale, given.repeats))} |", flush=True)
        except ChildProcessError as error:
            failed.append(f"{case.name}: {error}")
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main()
