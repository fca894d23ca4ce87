"""Tells rulemine's single output files from a user's own, by their content, so that older ones count too."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

# Enough for the header of the widest table, or for a query of many rules.
_HEAD_BYTES = 1 << 22
# The columns that every scored table has, and those of every table of customers made from an order log.
_OWN_COLUMNS = (("rule", "score"), ("days_since_last_order", "days_since_first_order", "change_in_orders"))


def may_replace(path: Path) -> bool:
    """Whether nothing would be lost: the file is absent or empty, or is a table, query or job of ours."""
    try:
        if not path.is_file():
            return True
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return False
    if head.startswith((b"PAR1", b"PK\x03\x04")):
        # Imported here, since a job is checked before the PDF engine is started.
        import pyarrow as pa
        import pyarrow.parquet as pq

        with suppress(OSError, KeyError, zipfile.BadZipFile, pa.ArrowException):
            return _has_own_columns(
                pq.read_schema(path).names if head.startswith(b"PAR1") else _sheet_words(path)
            )
        return False
    text = head.decode("utf-8-sig", errors="replace").strip()
    if re.match(r"(SELECT|WITH)\s", text):
        return _has_own_columns(re.findall(r"\bAS \W?(\w+)", text))
    # A header may hold line breaks, in quotes.
    header = re.sub(r'"[^"]*"', lambda cell: cell[0].replace("\n", " "), text).partition("\n")[0]
    is_job = re.search(r"(?m)^source\s*=", text)
    return (
        not text or text.startswith("WHERE ") or bool(is_job) or _has_own_columns(re.split(r"[^\w ]", header))
    )


def _has_own_columns(names: list[str]) -> bool:
    usual = {re.sub(r"^rulemine_|_\d+$", "", name) for name in names}
    return any(usual.issuperset(columns) for columns in _OWN_COLUMNS)


def _sheet_words(path: Path) -> list[str]:
    """The texts at the top of a workbook's first sheet, where they are written in place."""
    with zipfile.ZipFile(path) as workbook, workbook.open("xl/worksheets/sheet1.xml") as sheet:
        first_row = sheet.read(_HEAD_BYTES).decode(errors="replace").partition("</row>")[0]
    return re.findall(r">(\w+)</t>", first_row)
