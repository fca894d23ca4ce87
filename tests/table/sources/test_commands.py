"""The commands, from end to end, on a table that stays in its engine."""

import json

import pandas as pd
import pyarrow as pa
import pytest

from rulemine.cli.main import run
from sample_data.generate import customers
from tests.databases import SERVERS
from tests.engine_sources import stored
from tests.folders import contents


def recounted(frame, conditions):
    """The rows that meet report.json's conditions, by pandas alone."""
    for condition in conditions:
        cells = frame[condition["column"]]
        if "in" in condition or "not_in" in condition:
            meets = cells.isin(condition["in"]) if "in" in condition else ~cells.isin(condition["not_in"])
        else:
            meets = pd.Series(True, frame.index)
            known = cells.dropna()
            if condition["above"] is not None:
                meets &= (known > condition["above"]).reindex(frame.index, fill_value=False)
            if condition["at_most"] is not None:
                meets &= (known <= condition["at_most"]).reindex(frame.index, fill_value=False)
        frame = frame[meets.where(cells.notna(), condition["missing"]).astype(bool)]
    return frame


@pytest.mark.parametrize("engine", ["duckdb", SERVERS[0]])
def test_report_compare_and_a_failure_that_leaves_the_report_whole(engine, tmp_path, capsys):
    columns = ["customer_id", "contract", "tenure_months", "support_calls", "churned"]
    frame = pd.DataFrame(customers(4_000, 1))[columns]
    source, table = stored(engine, pa.Table.from_pandas(frame))
    first, later = tmp_path / "first", tmp_path / "later"
    shared = ["--table", table, "--sample", "1500", "--formats", "html,csv"]
    report = ["report", source, "--target", "churned", "--out", str(first)]

    assert run([*report, *shared, "--save-job", str(tmp_path / "job.toml")]) == 0
    assert run(["compare", str(first / "model.json"), source, *shared, "--out", str(later)]) == 0
    for folder in (first, later):
        figures = json.loads((folder / "report.json").read_text("utf-8"))
        assert figures["rows"]["total"] == 4_000
        assert len(figures["rules"]) > 2
        for rule in figures["rules"]:
            rows = recounted(frame, rule["conditions"])
            hits = (rows["churned"] == figures["target"]["positive"]).sum()
            assert (rule["all"]["rows"], rule["all"]["hits"]) == (len(rows), hits)

    written = contents(tmp_path)
    assert run([*report, "--table", "nowhere"]) == 2
    assert contents(tmp_path) == written
    if engine == "postgresql":
        password = source.partition("@")[0].rpartition(":")[2]
        assert password not in "".join(capsys.readouterr())
        assert not any(password.encode() in content for content in written.values())
