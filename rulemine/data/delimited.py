"""CSV and its kin to cells of text.

Arrow reads a regular file fast, but can drop or join rows in silence when a quote is left open. So it
only gets text whose quotes were checked, and anything irregular is read again line by line.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from rulemine.core.errors import InputError
from rulemine.core.notices import Notice, translatable
from rulemine.core.options import Options
from rulemine.data import files, limits
from rulemine.data.body import NOTE, tidy_body
from rulemine.data.grid import Grid
from rulemine.data.header import TOP_ROWS, check_header, count_wanted, find_header, title_notices

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_START = re.compile(rb'(?:\xef\xbb\xbf)*(?:"?sep=([ -~\t])"?[,;\t]*(?:\r\n|\r|\n))?', re.IGNORECASE)
_TOP_BYTES = 1 << 22
_BATCH_CELLS = 500_000


@dataclass(frozen=True)
class _Top:
    """The first rows as one separator splits them, with the byte and the line that each ends on."""

    separator: str
    start: tuple[int, int]
    rows: list[list[str]]
    ends: list[tuple[int, int]]
    header: int


def read_delimited(
    content: bytes, name: str, options: Options, wanted: Sequence[str], as_typed: bool
) -> Grid:
    content, encoding = files.to_utf8(content, options.encoding, name)
    csv.field_size_limit(max(csv.field_size_limit(), _TOP_BYTES * 16))
    top = _read_top(content, options.separator, wanted, name)
    header = top.rows[top.header]
    limits.check_columns(len(header), name)
    start = top.ends[top.header][0]
    _check_top(content, top, name)
    check_header(header, top.rows[top.header + 1 :], wanted, name)

    body = memoryview(content)[start:]
    notices = title_notices(top.rows[: top.header])
    table = _read_regular(body, top.separator, len(header), content.find(b'"', start) >= 0, as_typed)
    if table is None:
        reader = _CarefulReader(content, top, name)
        table = reader.read()
        notices += reader.notices()
    frame = pd.DataFrame(
        {place: pd.arrays.ArrowExtensionArray(cells) for place, cells in enumerate(table.columns)}
    )
    frame, more = tidy_body(frame, header)
    conventions = {"encoding": encoding, "separator": SEPARATORS.get(top.separator, top.separator)}
    return Grid(name, frame, (*notices, *more), conventions)


def _read_top(content: bytes, separator: str | None, wanted: Sequence[str], name: str) -> _Top:
    """Split by each separator, and keep the one under whose header most rows line up."""
    opening = _START.match(content)
    assert opening is not None
    separator = separator or (opening[1] and opening[1].decode()) or None
    text = content[opening.end() : opening.end() + _TOP_BYTES].decode(errors="ignore")
    start = opening.end(), int(bool(opening[1]))
    tops = []
    for each in [separator] if separator else [each for each in SEPARATORS if each in text] or [","]:
        rows, ends = [], []
        byte, line = start
        for row, lines in islice(
            _records(io.StringIO(text, newline=""), each, _pads_quotes(content, each)), TOP_ROWS
        ):
            byte, line = byte + len("".join(lines).encode()), line + len(lines)
            rows.append(row)
            ends.append((byte, line))
        header = find_header(rows, wanted)
        if header is not None:
            tops.append(_Top(each, start, rows, ends, header))
    if not tops:
        raise InputError(f"{name} is empty. Export the table again.")

    def merit(top: _Top) -> tuple[int, bool, int, bool, int]:
        header = top.rows[top.header]
        aligned = sum(len(row) == len(header) for row in top.rows[top.header :])
        # Of all the separators, the comma is the likeliest to line up by chance, as a decimal mark.
        return count_wanted(header, wanted), len(header) > 1, aligned, top.separator != ",", len(header)

    return max(tops, key=merit)


def _check_top(content: bytes, top: _Top, name: str) -> None:
    """Refuse a binary file, and a header or title whose open quote swallows the lines under it."""
    if any("\0" in cell.rstrip("\0") for cell in top.rows[top.header]):
        raise files.not_text(name)
    for (start, line), (end, last_line) in pairwise([top.start, *top.ends[: top.header + 1]]):
        if last_line > line + 1 and not re.match(
            _quoting_pattern(top.separator, padded=True), content[start:end].decode()
        ):
            raise _unclosed_quote(line + 1, name)
    if top.ends[top.header][0] >= _TOP_BYTES - 3:
        raise InputError(
            f"{name} has no header in its first {_TOP_BYTES >> 20} MB. Check that it is a table."
        )


def _unclosed_quote(line: int, name: str) -> InputError:
    return InputError(f"Line {line:,} of {name} opens a quote that is not closed. Close it or remove it.")


def _pads_quotes(content: bytes, separator: str) -> bool:
    """True for `a, "b"`, where the space is not part of the cell."""
    mark = re.escape(separator.encode())
    return bool(re.search(mark + rb' +"[^"\r\n]*" *(?:[\r\n]|$|' + mark + b")", content[: _TOP_BYTES // 16]))


def _records(text: Iterator[str], separator: str, padded: bool) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's cells, and the lines that it was read from."""
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in text:
            lines.append(line)
            yield line

    for row in csv.reader(remembered(), delimiter=separator, skipinitialspace=padded):
        yield row, lines
        lines = []


def _quoting_pattern(separator: str, padded: bool = False) -> str:
    """Matches text in which every quote that opens a cell also closes it."""
    padding = " *" if padded and separator != " " else ""
    ends = rf"\x{ord(separator):02x}\r\n"
    cell = rf'(?:{padding}"[^"]*(?:""[^"]*)*"{padding}| *(?:[^" {ends}][^{ends}]*)?)'
    return rf"^(?:{cell}[{ends}])*{cell}$"


def _read_regular(
    body: memoryview, separator: str, width: int, quoted: bool, as_typed: bool
) -> pa.Table | None:
    """The cells, if every row is as wide as the header and every quote is closed."""
    if quoted:
        whole = files.as_one_value(body, pa.large_binary())
        if len(body) >= 2**31 or not pc.match_substring_regex(whole, _quoting_pattern(separator))[0].as_py():
            return None
    names = [str(place) for place in range(width)]
    try:
        return arrow_csv.read_csv(
            pa.py_buffer(body),
            arrow_csv.ReadOptions(column_names=names, block_size=max(1 << 20, width << 13)),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
                strings_can_be_null=not as_typed,
                null_values=[""],
            ),
        )
    except pa.ArrowInvalid:
        return None


class _CarefulReader:
    """Reads line by line: it fills short rows, passes over comments, and names the line of a fault."""

    def __init__(self, content: bytes, top: _Top, name: str) -> None:
        self._name, self._separator = name, top.separator
        self._width = len(top.rows[top.header])
        start, self._line = top.ends[top.header]
        stream = io.BytesIO(content)
        stream.seek(start)
        text = io.TextIOWrapper(stream, "utf-8", newline="")
        self._records = _records(text, top.separator, _pads_quotes(content, top.separator))
        self._well_quoted = re.compile(_quoting_pattern(top.separator, padded=True))
        self._short: list[int] = []
        self._comments: list[int] = []

    def read(self) -> pa.Table:
        schema = pa.schema([(str(place), pa.string()) for place in range(self._width)])
        rows, batches = self._rows(), []
        while batch := list(islice(rows, _BATCH_CELLS // self._width)):
            batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
        return pa.Table.from_batches(batches, schema)

    def notices(self) -> list[Notice]:
        found = {
            translatable(
                "Rows with fewer cells than the header were filled with blanks: {count}, "
                "the first on line {line}."
            ): self._short,
            translatable(
                "Comment lines were passed over: {count}, the first on line {line}."
            ): self._comments,
        }
        return [Notice("layout", text, {"count": len(at), "line": at[0]}) for text, at in found.items() if at]

    def _rows(self) -> Iterator[list[str]]:
        try:
            for row, lines in self._records:
                if len(row) != self._width or len(lines) > 1 or lines[0].count('"') % 2:
                    row = self._mend(row, "".join(lines))
                self._line += len(lines)
                if row:
                    yield row
        except csv.Error:
            raise _unclosed_quote(self._line + 1, self._name) from None

    def _mend(self, row: list[str], text: str) -> list[str]:
        line = self._line + 1
        if len(row) != self._width and text.startswith("#") and (len(row) == 1 or text.startswith("# ")):
            self._comments.append(line)
            return []
        if '"' in text and not self._well_quoted.match(text):
            raise _unclosed_quote(self._line + 1, self._name)
        if any(cell.strip() for cell in row[self._width :]):
            raise InputError(
                f"Line {line:,} of {self._name} has {len(row):,} cells, but the header has {self._width:,}. "
                f"Put quotes around any cell that holds a {SEPARATORS.get(self._separator, 'separator')}, "
                "or give the right --separator."
            )
        if not text.strip(" \t\r\n\0\x1a"):
            return []
        # A note under the table has its own warning.
        if len(row) < self._width and not (len(row) == 1 and NOTE.fullmatch(row[0])):
            self._short.append(line)
        return row[: self._width] + [""] * (self._width - len(row))
