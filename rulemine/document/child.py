"""Graphviz and WeasyPrint each run in a child process: loaded into one, they crash or hang."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Self

from rulemine.core.errors import MachineError, option

_PATIENCE_SECONDS = 600


class Child:
    """Starts at once, so that it loads its library while its input is being made."""

    def __init__(self, program: ModuleType, name: str, *arguments: str) -> None:
        self._name = name
        # -P keeps the script's folder off the path, and with it any module that shadows a library's.
        command = [sys.executable, "-P", str(Path(program.__file__ or "")), *arguments]
        pipe = subprocess.PIPE
        # A child that is killed, or leaves in a hurry, cannot remove its own scratch files.
        self._scratch = TemporaryDirectory(prefix="rulemine-", ignore_cleanup_errors=True)
        environment = os.environ | {"TMPDIR": self._scratch.name}
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._scratch, self._process:
            self._process.kill()

    @property
    def status(self) -> int | None:
        return self._process.returncode

    def ask(self, question: bytes) -> bytes:
        try:
            answer, complaints = self._process.communicate(question, timeout=_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise MachineError(
                f"{self._name} did not finish in time. Try a smaller {option('max_rules')}."
            ) from None
        if self.status:
            last = (
                complaints.decode(errors="replace").strip().rpartition("\n")[2]
                or f"exit status {self.status}"
            )
            raise MachineError(f"{self._name} failed: {last.removesuffix('.')}.")
        return answer
