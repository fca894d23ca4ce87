import pytest

from rulemine.core.options import parse_options
from tests.reading import read_table


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, exactly, and gives its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """Reads text, bytes, a path or a frame, with options as keywords."""

    def read_source(source, **options):
        return read_table(
            saved(source) if isinstance(source, str | bytes) else source, parse_options(options)
        )

    return read_source
