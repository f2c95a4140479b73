"""Run in a lab folder whose one PC has no NVIDIA card and can be thrown away. See docs/guide/ci.md."""

import pytest

from gpulab.acceptance import plugin
from gpulab.acceptance.plugin import host, pytest_generate_tests, readings  # noqa: F401


def pytest_addoption(parser):
    plugin.pytest_addoption(parser)
    parser.addoption("--disposable", action="store_true", help="The PC may have conda installed and removed.")
    parser.addoption("--powershell", default="5.1", help="The version of the PC's PowerShell.")


def pytest_collection(session):
    if not session.config.getoption("disposable"):
        pytest.exit("these tests change the PC; add --disposable", returncode=2)
    if len(plugin.lab_of(session.config).hosts) != 1:
        pytest.exit("these tests are for one PC; add --limit", returncode=2)
