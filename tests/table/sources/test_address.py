import pandas as pd
import pytest

from rulemine.core.passwords import redact
from rulemine.table.sources import address
from rulemine.table.sources.address import is_engine_source, scrub


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("postgresql://ana:hunter2@db:5432/crm", "postgresql://ana@db:5432/crm"),
        ("postgresql://ana:p@ss/w#rd?@db/crm", "postgresql://ana@db/crm"),
        ("postgresql://ana@corp:hunter2@db/crm", "postgresql://ana@corp@db/crm"),
        ("postgresql://ana@db:5432/crm", "postgresql://ana@db:5432/crm"),
        ("postgresql://db:5432/crm?user=ana@corp", "postgresql://db:5432/crm?user=ana@corp"),
        ("postgresql://db/crm?password=hunter2", "postgresql://db/crm"),
        ("postgresql://db:1/crm?password=a@b&sslmode=require", "postgresql://db:1/crm?sslmode=require"),
        ("postgresql://db/crm?sslpassword=x&password=y&user=a", "postgresql://db/crm?user=a"),
        ("postgresql://db/crm?sslkey=client.key", "postgresql://db/crm?sslkey=client.key"),
        ("sc://host:15002/;token=abc;use_ssl=true", "sc://host:15002/;use_ssl=true"),
        ("host=db password='a b' user=ana", "host=db user=ana"),
        ("exports/2024 customers.csv", "exports/2024 customers.csv"),
    ],
)
def test_an_address_is_shown_without_its_secret(typed, shown):
    assert redact(typed) == shown


def test_a_driver_cannot_echo_a_piece_of_the_password():
    message = scrub('cannot resolve "cret9@db"; tried se@cret9', "postgresql://ana:se@cret9@db/crm")
    assert message == 'cannot resolve "***@db"; tried ***'


def test_which_sources_stay_in_an_engine(tmp_path, monkeypatch):
    frame = pd.DataFrame({"a": range(30), "b": 1})
    for name in ("one.parquet", "odd[1].parquet"):
        frame.to_parquet(tmp_path / name)
    for source in ("postgresql://db/crm", "sc://host:1", "crm.duckdb", "parts/*.parquet", tmp_path):
        assert is_engine_source(source)
    for source in (frame, "-", "a.csv", "x" * 5000, tmp_path / "one.parquet", tmp_path / "odd[1].parquet"):
        assert not is_engine_source(source)
    (tmp_path / "t.csv").write_text("a,b")
    assert is_engine_source(tmp_path / "one*")
    assert not any(is_engine_source(tmp_path / pattern) for pattern in ("*.csv", "t*", "?.csv"))
    monkeypatch.setattr(address, "MOST_CELLS_IN_MEMORY", 59)
    assert is_engine_source(tmp_path / "one.parquet")
