"""Makes the synthetic customers of a broadband company, with known rules planted in who churns.

python sample_data/generate.py > sample_data/customers.csv
python sample_data/generate.py --later > next-month.csv
"""

import argparse
import csv
import math
import sys
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random
from typing import Any, TextIO

Customer = dict[str, Any]

ROWS = 5_000
SEED = 1
SNAPSHOT = date(2025, 6, 30)


@dataclass(frozen=True)
class PlantedRule:
    """Each condition is a set of categories, or the bounds (above, at most) of a number."""

    name: str
    conditions: dict[str, set[str] | tuple[float, float]]
    churn_rate: float

    def matches(self, customer: Customer) -> bool:
        return all(
            customer[column] in test if isinstance(test, set) else test[0] < customer[column] <= test[1]
            for column, test in self.conditions.items()
        )


# No customer matches two of these. Those who match none churn at BACKGROUND_RATE.
PLANTED = (
    PlantedRule("newcomers", {"contract": {"Monthly"}, "tenure_months": (0, 6)}, 0.64),
    PlantedRule(
        "frustrated",
        {"contract": {"Monthly"}, "tenure_months": (6, math.inf), "support_calls": (2, math.inf)},
        0.48,
    ),
    PlantedRule(
        "poached",
        {"contract": {"One year", "Two years"}, "monthly_bill": (80, math.inf), "region": {"North", "West"}},
        0.44,
    ),
    PlantedRule(
        "settled", {"contract": {"Monthly"}, "tenure_months": (6, math.inf), "support_calls": (-1, 2)}, 0.15
    ),
)
BACKGROUND_RATE = 0.03

# A month later, one large group churns 15 points more.
RISEN = "settled"
PLANTED_LATER = tuple(
    replace(rule, churn_rate=rule.churn_rate + 0.15) if rule.name == RISEN else rule for rule in PLANTED
)


def customers(rows: int = ROWS, seed: int = SEED, later: bool = False) -> list[Customer]:
    """The sample. `later` draws other customers of the same kind, under PLANTED_LATER."""
    random = Random(2 * seed + later)
    rules = PLANTED_LATER if later else PLANTED
    table = []
    for number in sorted(random.sample(range(1, 20 * rows), rows)):
        customer = {"customer_id": f"{number:07}", **_account(random), **_noise(random)}
        rate = next((rule.churn_rate for rule in rules if rule.matches(customer)), BACKGROUND_RATE)
        table.append({**customer, "churned": "yes" if random.random() < rate else "no"})
    return table


def write_csv(table: list[Customer], file: TextIO) -> None:
    writer = csv.DictWriter(file, list(table[0]), lineterminator="\n")
    writer.writeheader()
    for customer in table:
        writer.writerow({**customer, "monthly_bill": f"{customer['monthly_bill']:.2f}"})


def _account(random: Random) -> Customer:
    contract = _pick(random, {"Monthly": 50, "One year": 29, "Two years": 21})
    tenure = 1 + int(random.expovariate(1 / (19 if contract == "Monthly" else 34))) % 96
    plan = _pick(random, {"Basic": 36, "Standard": 39, "Premium": 25})
    list_price = {"Basic": 40, "Standard": 60, "Premium": 80}[plan]
    # Trouble clusters: most customers hardly call, and a few call often.
    chance_of_a_call = 0.4 if random.random() < 0.28 else 0.09
    changed_plan = SNAPSHOT - timedelta(days=random.randrange(30 * tenure))
    return {
        "region": _pick(random, {"North": 27, "South": 30, "East": 22, "West": 21}),
        "contract": contract,
        "plan": plan,
        "tenure_months": tenure,
        "monthly_bill": round(list_price + random.triangular(-15, 40, 0), 2),
        "support_calls": sum(random.random() < chance_of_a_call for _ in range(9)),
        "last_plan_change": _or_blank(random, changed_plan, 0.6),
    }


def _noise(random: Random) -> Customer:
    payment = _pick(random, {"Credit card": 44, "Direct debit": 35, "Invoice": 21})
    channel = _pick(random, {"Website": 45, "Shop": 25, "Phone": 18, "Referral": 12})
    return {
        "payment_method": payment,
        "signup_channel": _or_blank(random, channel, 0.05),
        "age": _or_blank(random, round(random.triangular(18, 84, 36)), 0.08),
        "data_used_gb": _or_blank(random, round(random.lognormvariate(5, 0.6), 1), 0.02),
        "newsletter": _pick(random, {"yes": 40, "no": 60}),
    }


def _pick(random: Random, weights: dict[str, int]) -> str:
    return random.choices(list(weights), list(weights.values()))[0]


def _or_blank(random: Random, value: object, chance: float) -> object:
    return None if random.random() < chance else value


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print synthetic customers as CSV.")
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--later", action="store_true", help="a later month, in which one group churns more")
    write_csv(customers(**vars(parser.parse_args())), sys.stdout)
