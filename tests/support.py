"""Running opfor as users do, in a process of its own."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

OPFOR = [sys.executable, "-m", "opfor"]
STATUS_LINE = re.compile(r"^\[[\d,]+ s\] .*\n", re.MULTILINE)


def run_opfor(*arguments, timeout=300, **options):
    """Status lines are left out, since they depend on how busy the machine is."""
    command = [*OPFOR, *map(str, arguments)]
    finished = subprocess.run(
        command, capture_output=True, text=True, timeout=timeout, check=False, **options
    )
    finished.stderr = STATUS_LINE.sub("", finished.stderr)
    return finished


def next_note(process):
    """The next line on its stderr that is not a status line."""
    while STATUS_LINE.match(line := os.fsdecode(process.stderr.readline())):
        pass
    return line


def opfor_json(*arguments, **options):
    finished = run_opfor(*arguments, "--json", **options)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def need_program(name):
    """The program's path. Without it a test skips, or fails in CI, which installs it."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("OPFOR_SHARED") else pytest.skip)(f"{name} is not installed")
    return path


def opendis_pdu(payload):
    """As opendis reads it. From Python 3.13, pip does not install that unasked."""
    return pytest.importorskip("opendis.PduFactory").createPdu(payload)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need_program("chromium"))
        yield browser
        browser.close()


@contextmanager
def browser_page(**page_options):
    """A page in a real Chromium."""
    with chromium() as browser:
        yield browser.new_page(**page_options)
