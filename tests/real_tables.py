"""Public tables that are not ours to commit. A test that asks for one skips when it is absent."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("RULEMINE_TEST_TABLES") or Path(__file__).resolve().parents[2] / "shared")

MARKETING = {
    "bank": {"target": "y", "exclude": ["duration"]},
    "telco": {"target": "Churn"},
    "shoppers": {"target": "Revenue"},
    "campaign": {"target": "Response"},
    "hillstrom": {"target": "visit", "exclude": ["conversion", "spend"]},
    "coupon": {"target": "Y"},
}


def real_table(name):
    path = FOLDER / ("data" if name in MARKETING else "reference") / f"{name}.csv"
    if not path.exists():
        pytest.skip(f"{name}.csv is not available")
    return path
