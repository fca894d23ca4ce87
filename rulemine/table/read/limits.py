"""How much is read into memory. Each limit is checked before the memory is spent."""

from rulemine.core.errors import InputError

MOST_TEXT_BYTES = 4 * 10**9
MOST_GZIP_BYTES = 25 * 10**8
MOST_WORKBOOK_BYTES = 10**9
MOST_REPEATED_BYTES = 25 * 10**7
MOST_JSON_BYTES = 5 * 10**8
MOST_SHEET_CELLS = 50_000_000
MOST_COLUMNS = 20_000
# A gzip file that unpacks to more is measured before it is kept.
UNPACKED_ON_TRUST = 1 << 27


def check_bytes(size: int, most: int, what: str) -> None:
    if size > most:
        raise InputError(
            f"{what} more than {most / 10**9:g} GB, which is the limit. "
            "Save it as Parquet, or load it into a database."
        )


def check_cells(count: int, name: str) -> None:
    if count > MOST_SHEET_CELLS:
        raise InputError(
            f"{name} has more than {MOST_SHEET_CELLS:,} cells, which is the limit. Save it as CSV or Parquet."
        )


def check_span(cells: int, name: str) -> None:
    if cells > MOST_SHEET_CELLS:
        raise InputError(
            f"A sheet of {name} spans more than {MOST_SHEET_CELLS:,} cells, "
            "which is the limit. Delete stray cells far from the table, or save it as CSV."
        )


def check_columns(count: int, name: str) -> None:
    if count > MOST_COLUMNS:
        raise InputError(f"{name} has {count:,} columns, and the limit is {MOST_COLUMNS:,}. Keep fewer.")
