import json
import os
import subprocess

import pytest

from opfor.bridge.dis.encode import blank, encode
from opfor.bridge.dis.layouts import PduType
from opfor.bridge.network.udp import Sender
from opfor.bridge.traffic.source import open_source
from tests.support import OPFOR, STATUS_LINE, free_port, next_note


def recorder(url, folder, **pipes):
    return subprocess.Popen([*OPFOR, "record", url, folder / "heard.pcap", "--json"], **pipes)


@pytest.mark.posix
def test_a_pipe_is_told_what_a_quiet_command_is_doing(tmp_path):
    url = f"udp://127.0.0.1:{free_port()}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with recorder(url, tmp_path, **pipes) as process, Sender(url) as sender:
        assert "Recording" in next_note(process)
        sender.send(encode(blank(PduType.ENTITY_STATE, 3)).payloads())
        lines = (process.stderr.readline() for _ in range(20))
        counted = next((line for line in lines if "3 datagrams" in line), "")
        process.terminate()
        printed = process.stdout.read()
    assert STATUS_LINE.fullmatch(counted)
    assert json.loads(printed)["datagrams"] == 3


def test_a_terminal_is_left_with_no_trace_of_it(tmp_path):
    ours, theirs = pytest.importorskip("pty").openpty()
    url, shown = f"udp://127.0.0.1:{free_port()}", b""
    with recorder(url, tmp_path, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        while b"0 datagrams" not in shown:
            shown += os.read(ours, 4096)
        process.terminate()
        while b"}" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    screen = []
    for line in shown.decode().split("\r\n"):
        row = ""
        for written in line.split("\r"):
            row = written + row[len(written) :]
        screen.append(row.rstrip())
    assert screen[0].startswith("Recording")
    assert not any(" s] " in row for row in screen)
    assert json.loads([row for row in screen if row][-1])["datagrams"] == 0


def test_a_file_tells_how_much_of_it_has_been_read(shared):
    told = []
    path = shared / "captures/forms/exercise.pcap"
    with open_source(path, progress=lambda *news: told.append(news)) as source:
        datagrams = sum(map(len, source))
    assert told[-1] == (datagrams, 1.0)
