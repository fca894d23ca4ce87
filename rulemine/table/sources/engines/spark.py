"""Spark, through Spark Connect. It has no read-only mode, so it is sent nothing but SELECTs."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from rulemine.core.errors import InputError, MachineError
from rulemine.core.passwords import redact
from rulemine.core.settings import DatabaseSettings
from rulemine.sql.dialects import DIALECTS
from rulemine.table.sources.engines.engine import (
    Engine,
    Storage,
    chosen_relation,
    driver,
    first_line,
    no_such_table,
    no_table_given,
    refused,
)

_SETTINGS = {"spark.sql.variable.substitute": "false", "spark.sql.session.timeZone": "UTC"}
# The client's own policy retries a dead server for over ten minutes.
_RETRIES = {"max_retries": 5, "initial_backoff": 100, "backoff_multiplier": 2.0, "max_backoff": 2_000}
_STORAGE: dict[str, Storage] = {
    **dict.fromkeys(("byte", "short", "integer", "long"), "integer"),
    **dict.fromkeys(("float", "decimal"), "digits"),
    **dict.fromkeys(("date", "timestamp", "timestamp_ntz"), "date"),
    "double": "double",
    "boolean": "boolean",
}


@contextmanager
def connect(source: str, settings: DatabaseSettings) -> Iterator[Engine]:
    with warnings.catch_warnings():
        # PySpark warns of pandas versions that it has not tried, in parts that we do not use.
        warnings.simplefilter("ignore")
        session_type = driver("pyspark.sql.connect.session", "spark", "Spark").SparkSession
        retries = driver("pyspark.sql.connect.client.retries", "spark", "Spark")
        try:
            session = session_type("sc" + source[2:])
        except ValueError:
            raise InputError(f"Cannot read the address {redact(source)}. Write sc://HOST:PORT.") from None
        session.client.set_retry_policies([retries.DefaultPolicy(**_RETRIES)])
        try:
            yield _Spark(session, source, settings)
        finally:
            session.client.set_retry_policies([])
            # A server that has gone must not hide the error which says so.
            with suppress(Exception):
                session.stop()


class _Spark:
    title = "Spark"
    dialect = DIALECTS["spark"]

    def __init__(self, session: Any, address: str, settings: DatabaseSettings) -> None:
        self._session = session
        self._address = address
        self._table = settings.table
        chosen = chosen_relation(settings, self.dialect)
        if not chosen:
            raise no_table_given([])
        self.name, self.relation = chosen
        with self._explained():
            for name, value in _SETTINGS.items():
                session.conf.set(name, value)

    def columns(self) -> list[tuple[str, Storage]]:
        with self._explained():
            schema = self._session.sql(f"SELECT * FROM {self.relation} AS t").schema
            return [(field.name, _STORAGE.get(field.dataType.typeName(), "text")) for field in schema]

    def stream(self, sql: str) -> Iterator[pa.Table]:
        with self._explained():
            # The public iterator makes a Python object of every cell.
            plan = self._session.sql(sql)._plan.to_proto(self._session.client)
            answers = self._session.client.to_table_as_iterator(plan, {})
            yield from (answer for answer in answers if isinstance(answer, pa.Table))

    def fetch(self, sql: str) -> pa.Table:
        with self._explained():
            return self._session.sql(sql).toArrow()

    def fast_hash(self, values: Sequence[str]) -> str:
        # The hash skips NULLs, so (NULL, 1) and (1, NULL) would be one row.
        marked = ", ".join(f"{value}, ISNULL({value})" for value in values)
        return f"SHIFTRIGHTUNSIGNED(XXHASH64({marked}), 12)"

    def md5_hash(self, text: str) -> str:
        return f"CAST(CONV(LEFT(MD5({text}), 13), 16, 10) AS BIGINT)"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from pyspark import errors

        try:
            yield
        except errors.PySparkException as error:
            reason = first_line(error, self._address)
            if self._table and "TABLE_OR_VIEW_NOT_FOUND" in reason:
                raise no_such_table(self._table, []) from None
            if isinstance(error, errors.AnalysisException):
                raise refused(self.title, reason) from None
            if "UNAVAILABLE" in str(error) or "RETRIES_EXCEEDED" in reason:
                raise MachineError(
                    f"Spark does not answer at {redact(self._address)}. "
                    "Check the address, and that the server is running."
                ) from None
            raise MachineError(f"Spark failed: {reason}. See the server's log.") from None
