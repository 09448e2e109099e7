import json
import os
import select
import signal
import subprocess
import sys
import time

import pytest

from opfor.bridge.capture.writer import CaptureWriter
from opfor.bridge.dis.encode import blank, encode
from opfor.bridge.dis.layouts import DEACTIVATED, PduType
from opfor.bridge.network.udp import Sender
from tests.support import OPFOR, free_port, opfor_json, run_opfor


def read_until(terminal, wanted):
    shown, deadline_s = b"", time.monotonic() + 60
    while wanted not in shown:
        assert time.monotonic() < deadline_s, shown
        if select.select([terminal], [], [], 1)[0]:
            shown += os.read(terminal, 1 << 16)
    return shown


@pytest.fixture
def on_terminal():
    """Starts the monitor with a terminal for stderr."""
    ours, theirs = pytest.importorskip("pty").openpty()
    started = []

    def start(*arguments):
        command = [*OPFOR, "monitor", "--json", *arguments]
        env = os.environ | {"TERM": "xterm", "COLUMNS": "140", "LINES": "30"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
        started.append(subprocess.Popen(command, env=env, **pipes))
        return started[0], ours

    yield start
    for process in started:
        process.kill()
        process.wait()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_live_view_keeps_markings_as_text(on_terminal, stop):
    url = f"udp://127.255.255.255:{free_port()}"
    process, terminal = on_terminal(url)
    read_until(terminal, b"nothing was heard")
    states = blank(1, 100)
    states["entity_id"][:, 2] = range(100)
    states["marking"][:2] = [b"[red]x[/]", b"\x1b]0;pwn\x07"]
    with Sender(url) as sender:
        sender.send(encode(states, bundle=True))
    shown = read_until(terminal, b"more: filter")
    assert b"[red]x[/]" in shown and b"]0;pwn" in shown and b"\x1b]0;pwn" not in shown
    process.send_signal(stop)
    read_until(terminal, b"\x1b[?1049l")  # the screen is given back
    assert len(json.load(process.stdout)["entities"]) == 100
    assert process.wait() == 0


def test_an_open_pipe_is_shown_as_it_comes(shared, on_terminal):
    process, terminal = on_terminal("-")
    process.stdin.write((shared / "dis-corpus/pcap/kdis-log1.pcap").read_bytes())
    process.stdin.flush()
    read_until(terminal, b"88 PDUs")
    process.terminate()
    read_until(terminal, b"\x1b[?1049l")
    assert json.load(process.stdout)["pdus"] == 88


def test_gzip_on_standard_input(shared):
    data = (shared / "captures/forms/exercise.pcap.gz").read_bytes()
    printed = subprocess.check_output([*OPFOR, "monitor", "-", "--json"], input=data)
    assert json.loads(printed)["pdus"] == 132


def test_a_cut_off_file_gives_a_note_without_loading_numba(shared):
    path = shared / "captures/forms/cut-off.pcap"
    command = [sys.executable, "-X", "importtime", "-m", "opfor", "monitor", path]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "131 PDUs" in finished.stdout and "1 malformed" in finished.stdout
    assert "cut off" in finished.stderr and "numba" not in finished.stderr


def test_pdus_as_json_lines_with_filters_by_name(shared):
    path = shared / "dis-corpus/pcap/kdis-log1.pcap"
    filters = ["--type", "Fire,detonation", "--force", "opposing"]
    lines = run_opfor("monitor", path, "--pdus", "--json", *filters).stdout.splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["Fire", "Detonation"]


def test_silence_is_explained():
    found = opfor_json("monitor", f"udp://127.255.255.255:{free_port()}", "--duration", 0.1)
    assert found["entities"] == [] and "not 127.0.0.1" in found["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([__file__], "not a capture"),
        (["missing.pcap"], "No such file"),
        ([__file__, "--force", "oposing"], 'Did you mean "opposing"'),
        ([__file__, "--duration", "nan"], "not a number"),
    ],
)
def test_bad_input_gets_one_message(arguments, message):
    finished = run_opfor("monitor", *arguments)
    assert finished.returncode and message in finished.stderr
    assert "Traceback" not in finished.stderr


def test_a_wreck_is_still_told_from_a_survivor_once_both_are_deactivated(tmp_path):
    states = blank(PduType.ENTITY_STATE, 2)
    states["entity_id"] = [(1, 1, 1), (1, 1, 2)]
    states["appearance"] = [DEACTIVATED, DEACTIVATED | 3 << 3]
    with (tmp_path / "end.pcap").open("wb", buffering=0) as file:
        CaptureWriter(file).write(encode(states))
    printed = run_opfor("monitor", tmp_path / "end.pcap").stdout
    assert 0 < printed.find("deactivated") < printed.find("destroyed")
