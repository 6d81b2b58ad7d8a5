import os

import pytest

from support import NO_CORPUS

pytest_plugins = ["pytester"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skips_in_ci((yield))


def _fail_skips_in_ci(report):
    if report.skipped and os.environ.get("CI") and not _is_excused(report):
        report.outcome = "failed"
        report.longrepr = f"CI must run every test, but this one skipped: {report.longrepr}"
    return report


def _is_excused(skip):
    """A public CI has no corpus, and says so."""
    return os.environ.get("MLCAM_CORPUS") == "none" and NO_CORPUS in str(skip.longrepr)
