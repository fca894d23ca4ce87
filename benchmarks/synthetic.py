"""A seeded synthetic table for timing: by default a million rows, 12 numeric and 8 categorical columns.

python benchmarks/synthetic.py table.csv [--rows N] [--columns N]
"""

import argparse

import numpy as np
import pandas as pd

TARGET = "y"
_CATEGORY_SIZES = (2, 3, 4, 5, 8, 12, 20, 50)


def synthetic_table(rows: int = 1_000_000, columns: int = 20, seed: int = 0) -> pd.DataFrame:
    """Three columns in five are numbers. The outcome, yes or no, depends on five columns of the first 20."""
    random = np.random.default_rng(seed)
    categories = columns * 2 // 5
    frame = pd.DataFrame(
        {f"x{i}": _numbers(random, rows, i) for i in range(columns - categories)}
        | {f"c{i}": _categories(random, rows, _CATEGORY_SIZES[i % 8]) for i in range(categories)}
    )
    log_odds = (
        -2.2
        + 0.8 * frame.x0
        + 1.1 * ((frame.x1 > 40) & (frame.c2 == "v1"))
        + 0.015 * (frame.x2 - 45)
        + 0.7 * frame.c5.isin(["v0", "v3", "v7"])
    )
    frame[TARGET] = np.where(random.logistic(size=rows) < log_odds, "yes", "no")
    return frame


def _numbers(random: np.random.Generator, rows: int, position: int) -> np.ndarray:
    """In turn: measurements, skewed amounts of money, whole numbers, and measurements with blanks."""
    match position % 4:
        case 0:
            return random.normal(size=rows).round(6)
        case 1:
            return random.lognormal(3.5, 1, rows).round(2)
        case 2:
            return random.integers(18, 90, rows)
        case _:
            return np.where(random.random(rows) < 0.05, np.nan, random.uniform(0, 1000, rows).round(3))


def _categories(random: np.random.Generator, rows: int, size: int) -> pd.Series:
    return (
        pd.Series([f"v{i}" for i in range(size)])
        .take(random.integers(size, size=rows))
        .reset_index(drop=True)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the synthetic table as CSV.")
    parser.add_argument("path")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=20)
    arguments = parser.parse_args()
    synthetic_table(arguments.rows, arguments.columns).to_csv(arguments.path, index=False)
