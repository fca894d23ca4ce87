import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# As the command line does: searching the libraries' own objects for garbage only costs time.
gc.set_threshold(500_000)
# As the command line does. On arrays this small, more threads only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The PDF and the diagrams are made in child processes, which pytest's own filters do not reach.
# The exceptions are those in pyproject.toml.
os.environ["PYTHONWARNINGS"] = "error::DeprecationWarning,error::FutureWarning,ignore:HarfBuzz,ignore:PySpark"


def fail_if_unexpected_skip(report):
    """With RULEMINE_TEST_EXPECTED_SKIPS set, a skip fails unless that file has its reason as a line."""
    listing = os.environ.get("RULEMINE_TEST_EXPECTED_SKIPS")
    if listing and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        expected = Path(listing).read_text(encoding="utf-8").splitlines()
        if reason not in [line for line in expected if line and not line.startswith("#")]:
            report.outcome = "failed"
            report.longrepr = f"Unexpected skip: {reason}\nMake the test run, or add the reason to {listing}."
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_unexpected_skip((yield))
