"""The sides of speed.py that are no command: the peers, and rulemine through Python and the web page.

    python benchmarks/speed_sides.py FUNCTION [ARGUMENT ...]

Each imports only what it needs, since loading libraries is part of what a user waits for.
"""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

TARGET = "y"
_PAGE = "http://127.0.0.1:8800"
_MOST_CATEGORIES = 50


@contextmanager
def timed() -> Iterator[None]:
    """Time only this block, for a call in a program that has loaded its libraries."""
    clock, processor = time.perf_counter(), time.process_time()
    yield
    print(f"timed: {time.perf_counter() - clock} {time.process_time() - processor}")


def import_pandas() -> None:
    import pandas  # noqa: F401


def read_csv(table: str) -> None:
    import pandas as pd

    pd.read_csv(table)


def read_frame(table: str) -> None:
    import pandas as pd

    with timed():
        pd.read_csv(table)


def print_tree(table: str, target: str) -> None:
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier, export_text

    frame = pd.read_csv(table)
    outcome, texts = frame.pop(target), frame.select_dtypes(exclude="number").nunique()
    features = pd.get_dummies(frame.drop(columns=texts.index[texts > _MOST_CATEGORIES]))
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=12).fit(features, outcome)
    print(export_text(tree, feature_names=list(features)))


def scan(lake: str) -> None:
    import duckdb

    duckdb.execute("SELECT MAX(HASH(COLUMNS(*))) FROM read_parquet(?)", [f"{lake}/*.parquet"]).fetchall()


def _scored_by_sql(query: str, table: str) -> Any:
    import duckdb

    duckdb.read_csv(table).create_view("t")
    return duckdb.sql(Path(query).read_text())


def run_sql(query: str, table: str, out: str, top: str | None = None) -> None:
    scored = _scored_by_sql(query, table)
    (scored.order("score DESC").limit(int(top)) if top else scored).write_csv(out)


def to_excel(query: str, table: str, out: str) -> None:
    _scored_by_sql(query, table).df().to_excel(out, index=False)


def _frame(path: str) -> Any:
    import pandas as pd

    return pd.read_parquet(path)


def _as_codes(frame: Any) -> tuple[Any, Any, list[str]]:
    """Return the features with their text as codes, the outcome, and the coded columns' names."""
    features, outcome = frame.drop(columns=TARGET), frame[TARGET] == "yes"
    texts = list(features.select_dtypes(exclude="number"))
    return features.assign(**{name: features[name].factorize()[0] for name in texts}), outcome, texts


def _depth_five() -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(criterion="entropy", max_depth=5, random_state=0)


def grow_scikit_learn(path: str) -> None:
    tree, frame = _depth_five(), _frame(path)
    with timed():
        tree.fit(*_as_codes(frame)[:2])


def predict_proba(path: str) -> None:
    frame = _frame(path)
    tree = _depth_five().fit(*_as_codes(frame[:20_000])[:2])
    with timed():
        tree.predict_proba(_as_codes(frame)[0])


def grow_lightgbm(path: str) -> None:
    import lightgbm

    frame, settings = _frame(path), {"objective": "binary", "max_depth": 5, "num_leaves": 32, "verbose": -1}
    with timed():
        features, outcome, texts = _as_codes(frame)
        lightgbm.train(settings, lightgbm.Dataset(features, outcome, categorical_feature=texts), 1)


def _on_frame(path: str, call: Any) -> None:
    """Time a call of rulemine's. A first one, on a few rows, loads the modules that it needs."""
    frame = _frame(path)
    call(frame[:500])
    with timed():
        call(frame)


def grow(path: str) -> None:
    import rulemine

    depth_five = {"max_rules": 32, "max_depth": 5, "max_conditions": 5, "prune": "none"}
    _on_frame(path, lambda frame: rulemine.grow(frame, TARGET, **depth_five))


def grow_by(algorithm: str, path: str) -> None:
    import rulemine

    _on_frame(path, lambda frame: rulemine.grow(frame, TARGET, algorithm=algorithm))


def mine(path: str) -> None:
    import rulemine

    _on_frame(path, lambda frame: rulemine.mine(frame, TARGET))


def ask(question: str, table: str, *options: str) -> None:
    """Call a question's function on the file, with these NAME=VALUE options."""
    import pandas as pd

    import rulemine

    call, frame = getattr(rulemine, question), pd.read_csv(table, nrows=2_000)
    given = dict(each.split("=") for each in options)
    call = partial(call, given.pop("model")) if "model" in given else call
    call(frame, **given)
    with timed():
        call(table, **given)


def score(path: str, model: str) -> None:
    import rulemine

    _on_frame(path, rulemine.load(model).score)


def page(table: str, out: str, *fields: str) -> None:
    """Upload a table, ask with these NAME=VALUE fields and wait for the files. `top` asks for a list too."""
    from rulemine.app.server import create_app

    Path(out).mkdir()
    client, form = (
        create_app(Path(out), 8800, "token").test_client(),
        dict(each.split("=") for each in fields),
    )

    def visit(path: str) -> str:
        while "data-waiting" in (text := client.get(path, base_url=_PAGE).text):
            client.get("/p/t/status", base_url=_PAGE)
        return text

    def send(path: str, **data: object) -> None:
        answer = client.post(path, base_url=_PAGE, headers={"Origin": _PAGE}, data=data).json
        while "step" in answer:
            answer = client.get("/p/t/status", base_url=_PAGE).json
        visit(answer.get("go") or sys.exit(str(answer)))

    def revision(step: str) -> str:
        return re.search(r'data-revision="(\w+)"', visit(f"/p/t/{step}"))[1]

    visit("/?token=token")
    send("/new", table=(table, "t.csv"))
    top = form.pop("top", None)
    send("/p/t/ask", revision=revision("ask"), **form)
    latest = revision("take")
    if top:
        send("/p/t/list", revision=latest, top=top, format="csv")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
