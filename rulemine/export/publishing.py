"""Writes output so that a run that is killed, fills the disk or races another spoils nothing."""

import hashlib
import json
import os
import re
import secrets
import shutil
import sys
import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rulemine.core.clock import now
from rulemine.core.errors import InputError, MachineError, option
from rulemine.core.model_paths import MANIFEST
from rulemine.export.folder_swap import swapped_out

LOCK = ".rulemine-lock"
WORK = ".rulemine-work"

LOCK_WAIT_SECONDS = 120
ABANDONED_SECONDS = 3600
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(csv|tsv|txt|xls[xmb]?|ods|parquet|pq|duckdb)?(\.?gz)?$", re.IGNORECASE)


def publish(
    folder: Path, files: Mapping[str, bytes], to_keep: Callable[[Path], Iterable[str]] = lambda folder: ()
) -> list[Path]:
    """Replace the last run's files in `folder` by these, all at once. A name may hold a sub-folder.

    Under the folder's lock, `to_keep` names those of the last run's files that must stay, as `.kept-N`.
    """
    if not all(map(_stays_inside, files)):
        raise ValueError(f"a name leaves the output folder: {list(files)}")
    check_writable(folder)
    with _write_errors(folder):
        real = folder.resolve()
        real.mkdir(parents=True, exist_ok=True)
        with FileLock(real / LOCK, timeout=LOCK_WAIT_SECONDS), swapped_out(real) as hidden:
            _update(hidden, files, to_keep)
    return [folder / name for name in files]


def check_writable(folder: Path) -> None:
    """Fail now, before the slow work, if nothing could be written to `folder`. It creates nothing."""
    with _write_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"'{folder}' is a file, not a folder. Name another place with {option('out')}.")
        real = Path(os.path.realpath(folder))
        nearest = next((each for each in (real, *real.parents) if os.path.lexists(each)), real)
        if sys.platform == "win32":
            # There, tempfile takes a refusal for a name in use, and tries others almost for ever.
            draft = nearest / f".rulemine-draft-{secrets.token_hex(6)}"
            draft.write_bytes(b"probe")
            draft.unlink()
        else:
            with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
                probe.write(b"probe")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, with the same suffix. It becomes `path` only if the block ends well."""
    with _write_errors(path):
        if path.is_dir():
            raise InputError(f"'{path}' is a folder. Name a file to write.")
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            yield path
            return
        real = Path(os.path.realpath(path))
        real.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(real.parent)
        draft = real.with_name(f".rulemine-draft-{secrets.token_hex(6)}{path.suffix}")
        try:
            draft.touch()
            if real.exists():
                draft.chmod(real.stat().st_mode | 0o600)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)


def dated(folder: Path) -> Path:
    """The path with today's date in place of `{date}`."""
    return Path(str(folder).replace("{date}", now().date().isoformat()))


def default_folder(table_name: str) -> Path:
    return Path("reports") / safe_name(_EXTENSION.sub("", table_name))


def safe_name(text: str) -> str:
    """A file name that any system accepts. Two texts can get the same name."""
    composed = unicodedata.normalize("NFC", text)
    kept = "".join(
        each if unicodedata.category(each)[0] in "LMN" or each == "_" else " " for each in composed
    )
    name = "-".join(kept.split())[:50].rstrip("-") or "unnamed"
    return f"{name}_" if _WINDOWS_DEVICES.fullmatch(name) else name


@contextmanager
def _write_errors(place: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise MachineError(f"Another run is still writing to '{place}'. Try again when it ends.") from None
    except OSError as failure:
        raise MachineError(
            f"Cannot write to '{place}': {failure.strerror or failure}. "
            "Check its permissions, the free space and that no program holds it open, or write elsewhere."
        ) from failure


def _update(folder: Path, files: Mapping[str, bytes], to_keep: Callable[[Path], Iterable[str]]) -> None:
    """Write the files to WORK/new, then move them in. WORK/old exists only once all are written."""
    new, old = folder / WORK / "new", folder / WORK / "old"
    if old.exists():  # A killed run was moving its files in.
        _move_in(folder)
    _remove_work(folder)
    for name in files:
        if (folder / name).is_dir():
            raise InputError(
                f"The output folder holds a folder named '{name}'. Rename it, or change {option('out')}."
            )
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = json.dumps(digests, indent=1, sort_keys=True).encode()
    # These come in with the new files but stay off the manifest, so that no later run removes them.
    kept = {
        _kept_name(folder / name).relative_to(folder).as_posix(): (folder / name).read_bytes()
        for name in to_keep(folder)
    }
    try:
        for name, content in {**kept, **files, MANIFEST: manifest}.items():
            _write(new / name, content)
        old.mkdir()
        _move_in(folder)
    finally:
        _remove_work(folder)


def _move_in(folder: Path) -> None:
    """All the old files leave before a new one comes, so that even without a swap the two never mix.

    The manifest leaves last and comes first, so it always lists the files that are there.
    """
    new, old = folder / WORK / "new", folder / WORK / "old"
    staged = [path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file()]
    coming = sorted(staged, key=lambda name: (name != MANIFEST, name))
    ours = [*written_before(folder), MANIFEST] if MANIFEST in coming else []
    theirs = [folder / name for name in coming if name not in ours and os.path.lexists(folder / name)]
    _move_all(
        [(path, _kept_name(path)) for path in theirs]
        + [(folder / name, old / name) for name in ours if (folder / name).exists()]
        + [(new / name, folder / name) for name in coming]
    )
    for part in {(folder / path.name) for path in old.iterdir() if path.is_dir()}:
        with suppress(OSError):  # It stays if it holds anything.
            part.rmdir()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or none. On Windows, a PDF that is open in a viewer refuses to move."""
    try:
        for origin, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            origin.replace(destination)
    except BaseException:
        for origin, destination in reversed(moves):
            if not os.path.lexists(origin):
                destination.replace(origin)
        raise


def written_before(folder: Path) -> list[str]:
    """The last run's files, but for those that someone has edited and so made their own."""
    try:
        digests = dict(json.loads((folder / MANIFEST).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, TypeError, ValueError):
        return []
    return [
        name
        for name, digest in digests.items()
        if _stays_inside(name)
        and (folder / name).is_file()
        and hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest
    ]


def _remove_work(folder: Path) -> None:
    # `old` goes first: while it exists, the next run takes `new` to be complete.
    for path in (folder / WORK / "old", folder / WORK):
        if path.exists():
            shutil.rmtree(path)


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(".rulemine-draft-*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                draft.unlink()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _kept_name(path: Path) -> Path:
    """Where someone's own file goes when a report needs its name: rules.csv becomes rules.kept-1.csv."""
    names = (path.with_name(f"{path.stem}.kept-{number}{path.suffix}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _stays_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts
