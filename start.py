"""Sets rulemine up in .venv, beside this file, and runs it. It needs nothing but Python.

  python3 start.py app               install, and open the web page
  python3 start.py demo              install, and write the sample report
  python3 start.py test [ARGUMENTS]  install, and run the tests
  python3 start.py install [EXTRAS]  only install, with extras such as postgresql, duckdb, spark or lint

Anything else goes to rulemine, as in: python3 start.py report customers.csv --target churned
On Windows, type py for python3.
"""

# This file must also parse on an old Python, to say that it is too old.
from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# One line for what was installed from, then one for each extra. It is written only after pip succeeds.
RECEIPT = VENV / "rulemine-installed.txt"
# The versions that the tests have passed on.
CONSTRAINTS = "constraints.txt"
OLDEST_PYTHON = (3, 11)


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return 0
    action, *rest = arguments
    if action == "install":
        install(set(rest))
        print(f"The command is {PYTHON.with_name('rulemine')}")
        return 0
    if action == "test":
        install({"test"})
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", "--maxprocesses", "4", *rest], cwd=ROOT)
    install(set())
    return subprocess.call([PYTHON, "-P", "-m", "rulemine", *arguments])


def install(extras: set[str]) -> None:
    """Create the environment and install into it, unless that is already done."""
    asked = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", CONSTRAINTS))
    origin = hashlib.sha256(bytes(ROOT) + asked).hexdigest()
    receipt = RECEIPT.read_text().split() if RECEIPT.exists() and PYTHON.exists() else []
    if {origin, *extras} <= set(receipt):
        return
    if not receipt:
        step(
            [suitable_python(), "-m", "venv", str(VENV)],
            "Could not create .venv. On Debian or Ubuntu, run: sudo apt install python3-venv",
        )
    extras = extras | set(receipt[1:])
    project = f".[{','.join(sorted(extras))}]" if extras else "."
    print(f"Installing into {VENV}. The first time takes about a minute.", file=sys.stderr)
    # Few of the modules are ever imported, so let Python compile those as it meets them, if it may.
    flags = [
        "--quiet",
        "--disable-pip-version-check",
        "--compile" if sys.dont_write_bytecode else "--no-compile",
    ]
    step(
        [str(PYTHON), "-m", "pip", "install", *flags, "--constraint", CONSTRAINTS, "-e", project],
        "The installation failed, as pip explains above. Check the network, or delete .venv, and try again.",
    )
    RECEIPT.write_text("\n".join([origin, *sorted(extras)]))


def suitable_python() -> str:
    """This Python or, where `python3` is an old one as on macOS, a newer one that is on the PATH."""
    if sys.version_info >= OLDEST_PYTHON:
        return sys.executable
    for minor in range(OLDEST_PYTHON[1], 20):
        found = shutil.which(f"python3.{minor}")
        if found and subprocess.run([found, "--version"], capture_output=True).returncode == 0:
            return found
    sys.exit("rulemine needs Python {}.{} or newer. Install it, then run this again.".format(*OLDEST_PYTHON))


def step(command: list[str], if_it_fails: str) -> None:
    if subprocess.call(command, cwd=ROOT) != 0:
        sys.exit(if_it_fails)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
