"""Seeded synthetic tables whose true rates follow a few sharp rules, a smooth slope, or nothing.

Real tables reward a better ranking. These show what that costs: rules that are not there.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd


def customers(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "tenure": random.integers(0, 24, rows),
            "income": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10.5, 0.5, rows).round()),
            "visits": random.poisson(3, rows),
            "plan": random.choice(["basic", "plus", "max"], rows),
            "channel": random.choice(["web", "shop", "phone", "app"], rows),
            "region": random.choice([f"region {letter}" for letter in "ABCDEFGHIJ"], rows),
            "town": [f"town {each}" for each in random.zipf(1.3, rows) % 60],
        }
    )


def _newcomers(frame: pd.DataFrame) -> pd.Series:
    return (frame.plan == "basic") & (frame.tenure <= 6)


TRUE_RATES: dict[str, Callable[[pd.DataFrame], np.ndarray]] = {
    "noise": lambda frame: np.full(len(frame), 0.25),
    "one rule": lambda frame: np.where(_newcomers(frame), 0.7, 0.1),
    "two rules": lambda frame: np.select([_newcomers(frame), frame.income > 60_000], [0.6, 0.35], 0.1),
    "a few towns": lambda frame: np.where(frame.town.isin(["town 2", "town 5", "town 7"]), 0.5, 0.2),
    "crossed numbers": lambda frame: np.where((frame.age <= 48) ^ (frame.tenure <= 11), 0.5, 0.2),
    "crossed categories": lambda frame: np.where(
        frame.channel.isin(["web", "app"]) ^ (frame.age <= 48), 0.5, 0.2
    ),
    "matched categories": lambda frame: np.where(
        frame.plan.map({"basic": "web", "plus": "shop", "max": "phone"}) == frame.channel, 0.5, 0.2
    ),
    # Sharp rules are the greedy tree's to find, so only these two bring the lookahead search into play.
    "a slope": lambda frame: 0.05 + 0.008 * (frame.age.to_numpy() - 18),
    "faint slopes": lambda frame: (0.003 * frame.age + 0.008 * frame.tenure + 0.02 * frame.visits).to_numpy(),
}


def planted_table(truth: str, rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The columns, and whether each row has the outcome."""
    frame = customers(rows, seed)
    return frame, np.random.default_rng([seed, 1]).random(rows) < TRUE_RATES[truth](frame)
