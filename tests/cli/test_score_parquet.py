from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulemine.deliver import table_files
from rulemine.table.sources import chunks, parquet_stream
from tests.scored_tables import column, customers, save_model, score, written

ROWS = customers(120)


@pytest.fixture(autouse=True)
def lake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parquet_stream, "_BATCH_ROWS", 25)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 100)
    save_model()
    save(ROWS[:70], "lake/a.parquet")
    save(ROWS[70:], "lake/b.parquet")
    Path("lake/_SUCCESS").touch()


def save(rows, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), name)


@pytest.mark.parametrize("table", ["lake", "lake/*.parquet"])
@pytest.mark.parametrize("flags", ["", "--drop-known", "--top 45 --control 0.2", "--top 45 --id id"])
def test_a_stream_gives_what_the_same_rows_give_as_one_csv(table, flags, capsys):
    pa.Table.from_pylist(ROWS).to_pandas().to_csv("today.csv", index=False)
    assert score(flags, out="whole.csv") == 0
    warnings = capsys.readouterr().err
    assert score(flags, table) == 0
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert capsys.readouterr().err == warnings


def test_warnings_are_added_up_over_the_pieces(capsys):
    save([row | {"plan": "gold"} for row in ROWS[60:]], "lake/b.parquet")
    assert score("--id id", "lake") == 0
    new_category, repeats = capsys.readouterr().err.splitlines()
    assert "60. For example: 'gold'" in new_category
    assert "10. For example: '00060'" in repeats


@pytest.mark.parametrize("flags", ["", "--top 9"])
def test_every_type_passes_through(flags):
    table = pa.table(
        {
            "age": pa.array([Decimal("20.50"), None], pa.decimal128(9, 2)),
            "plan": pa.array(["basic", None]).dictionary_encode(),
            "key": [2**63 - 1, None],
            "seen": [datetime(2024, 2, 1, 9, 30, tzinfo=UTC), None],
            "tags": [["=a"], None],
            "raw": [b"\xff", None],
            "share": pa.array([0.1, None], pa.float32()),
            "member": [True, None],
            "nothing": [None, None],
            "never": pa.array([3_000_000, None], pa.date32()),
        }
    )
    save(table, "odd.parquet")
    for out in ("out.parquet", "out.csv", "out.xlsx"):
        assert score(flags, "odd.parquet", out) == 0
    assert pq.read_table("out.parquet").select(table.column_names) == pq.read_table("odd.parquet")
    assert list(written()[0].values())[:9] == [
        *("20.50", "basic", "9223372036854775807", "2024-02-01 09:30:00Z"),
        *("['=a']", "ff", "0.1", "TRUE", ""),
    ]


def test_text_stored_as_views_can_be_ranked():
    save(pa.table({"age": [40, 20], "plan": pa.array(["max", "basic"], pa.string_view())}), "views.parquet")
    assert score("--top 1", "views.parquet") == 0
    assert column("plan") == ["basic"]


def test_folders_name_columns_and_files_may_differ():
    save([{"age": 20, "note": "x"}], "parts/plan=basic/branch=007/a.parquet")
    save([{"age": 20.5}], "parts/plan=__HIVE_DEFAULT_PARTITION__/branch=S%C3%A3o/a.parquet")
    assert score(table="parts") == 0
    assert [(row["branch"], row["note"], row["score"]) for row in written()] == [
        ("São", "", "0.25"),
        ("007", "x", "0.75"),
    ]


def test_a_column_in_the_file_wins_over_a_folder_of_its_name():
    save([{"age": 20, "plan": "basic"}], "parts/age=old/net%20sales=50%/a=b.parquet")
    assert score(table="parts") == 0
    assert list(written()[0].items())[:3] == [("age", "20"), ("plan", "basic"), ("net sales", "50%")]
    assert "a" not in written()[0]


def test_files_that_disagree_on_a_type_are_refused(capsys):
    save([ROWS[0] | {"id": 5}], "lake/c.parquet")
    assert score(table="lake") == 2
    assert "disagree" in capsys.readouterr().err


def test_a_file_damaged_half_way_through_the_stream_leaves_no_output(capsys):
    content = Path("lake/b.parquet").read_bytes()
    Path("lake/b.parquet").write_bytes(content[:4] + b"\xff" * 60 + content[64:])
    assert score(table="lake") == 2
    assert "b.parquet" in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["lake", "model.json"]


@pytest.mark.parametrize("table", ["lake", "lake/*.parquet", "**/*.parquet"])
@pytest.mark.parametrize("out", ["lake/a.parquet", "lake/new.parquet"])
def test_the_output_may_not_join_its_own_input(table, out):
    before = {path: path.read_bytes() for path in Path("lake").iterdir()}
    assert score(table=table, out=out) == 2
    assert {path: path.read_bytes() for path in Path("lake").iterdir()} == before


def test_a_stream_that_outgrows_a_sheet_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(table_files, "MOST_ROWS", 60)
    assert score("--drop-known", "lake", "out.xlsx") == 2
    assert "59 rows" in capsys.readouterr().err
    assert score("--top 59", "lake", "out.xlsx") == 0


def test_a_database_scores_like_its_rows():
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect("crm.duckdb") as database:
        database.execute("CREATE TABLE customers AS FROM 'lake/*.parquet'")
    assert score("--top 45 --id id --table customers", "crm.duckdb", "from_database.csv") == 0
    assert score("--top 45 --id id", "lake") == 0
    assert column("id", name="from_database.csv") == column("id")
