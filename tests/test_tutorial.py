"""The tutorial's commands, taken from its page and run as a reader would."""

import re
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

from opfor.review.make import review_capture
from opfor.scenarios.load import load_scenario
from tests.cgf.live.wire import Wire
from tests.manual import ROOT
from tests.support import OPFOR

PROGRAMS = {"opfor": OPFOR, "python": [sys.executable]}
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
DEFAULT_URL, PATIENCE_S = "udp://127.255.255.255:3000", 900
READY = re.compile("^Open |^Recording|^The map is at|wait for an enemy")


def steps():
    """The lines of the `sh` blocks under each heading."""
    for section in (ROOT / "docs/tutorial.md").read_text().split("\n## "):
        yield "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).splitlines()


def command_of(line, url):
    """As written, but on a port that no exercise on this machine is using."""
    program, *words = shlex.split(line.replace(DEFAULT_URL, url), comments=True)
    sends = words[0] in ("inject", "examples/blue_force.py")
    return [*PROGRAMS[program], *words, *["--dis", url] * sends]


@contextmanager
def left_running(command, printed):
    with subprocess.Popen(command, **PIPES) as process:
        try:
            for line in process.stdout:
                printed.append(line)
                if READY.search(line):
                    break
            yield
        finally:
            process.send_signal(signal.SIGINT)
            printed.append(process.communicate(timeout=PATIENCE_S)[0])
    assert process.returncode == 0, printed


def run_step(lines, wire):
    printed = []
    with ExitStack() as terminals:
        for line in lines:
            command = command_of(line, wire.url)
            if line.endswith("# leave running"):
                terminals.enter_context(left_running(command, printed))
                if "inject" in command:
                    wire.until(wire.states)  # it listens first, and a reader is slower than that
            else:
                finished = subprocess.run(command, timeout=PATIENCE_S, check=False, **PIPES)
                assert finished.returncode == 0, finished.stdout
                printed.append(finished.stdout)
    return "".join(printed)


@pytest.mark.posix
def test_from_a_plan_to_a_review_and_from_a_recording_to_a_scenario(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    with closing(Wire()) as wire:
        printed = [run_step(each, wire) for each in steps() if each]
    _, explained, commanded, _, _, monitored = printed

    assert "Plan: TANK-N" in explained and (tmp_path / "briefing.html").is_file()
    assert "withdraw to (3000, 0)" in commanded
    assert re.search(r"^BMP .* defend ", commanded, re.MULTILINE), "the restore undoes that order"
    remarks = review_capture("day.pcap", "again.html").remarks
    assert "The BMPs left too early" in " ".join(remark["text"] for remark in remarks)
    assert (tmp_path / "day.html").is_file()

    assert "BLUE-4" in monitored and "RED-4" in monitored
    battle = load_scenario("battle.toml").settings
    assert sum(group.count for group in battle.groups) == 8
    assert not any(group.arrives_s for group in battle.groups)
    assert (battle.controller, battle.opponent) == ("tactics", "doctrine")
