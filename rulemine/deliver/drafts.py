"""Hidden folders for unfinished work. Each is locked while its run lives, so a killed run's is known."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """Yield a new hidden folder inside `folder`, and remove it afterwards."""
    remove_abandoned_drafts(folder)
    draft = folder / f".rulemine-draft-{secrets.token_hex(6)}"
    try:
        with FileLock(f"{draft}.lock", thread_local=False):
            draft.mkdir()
            yield draft
    finally:
        _remove(draft)


def remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(".rulemine-draft-*"):
        # A lock comes before its draft, so one that stands alone may be about to be taken.
        if draft.suffix != ".lock":
            with suppress(OSError):  # Its run is alive, or is another user's.
                with FileLock(f"{draft}.lock", timeout=0):
                    pass
                _remove(draft)


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    # Earlier versions' drafts are files.
    for file in (draft, Path(f"{draft}.lock")):
        with suppress(OSError):
            file.unlink()
