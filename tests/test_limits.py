"""Input past docs/reference/limits.md, given to a process with little memory and CPU time."""

import gzip
import io
import json
import os
import re
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from opfor.bridge.dis.encode import blank
from opfor.scenarios.library import new_scenario
from tests.support import OPFOR, STATUS_LINE, run_opfor

resource = pytest.importorskip("resource")

MEMORY_BYTES, CPU_S = 1 << 30, 10


def capped(*command, cwd=None):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))

    finished = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=cap, cwd=cwd, timeout=300, check=False
    )
    finished.stderr = STATUS_LINE.sub("", finished.stderr)
    assert finished.returncode >= 0, "it was killed"
    assert "Traceback" not in finished.stderr
    return finished


LAKE = "[[map.keep_out]]\ncorners_m = [" + "[7000, 7000]," * 6000 + "]\n"
SCENARIOS = {
    "larger than the limit of 32,000,000": lambda text: text + " " * 32_000_000,
    "nested more than 16": lambda text: text + "a = " + "[" * 100_000,
    "nested more than 16 deep": lambda text: text + "a." * 1_000_000 + "a = 1",
    "limit of 200 characters": lambda text: text + "k" * 1_000_000 + " = 1",
    "limit of 100,000 characters": lambda text: f'a = """\n[{"a" * 1_000_000}\n"""\n{text}',
    "too large a number": lambda text: "world = 0x" + "f" * 100_000,
    "70,000 entries": lambda text: text + "a = [" + "0," * 70_000 + "]",
    "hold 60,010 units": lambda text: text.replace("count = 4", "count = 60000"),
    "has 5,002. The limit": lambda text: (
        text + "".join(f"[unit_types.t{n}]\n" for n in range(5000))
    ),
    "12,000 corners": lambda text: text + 2 * LAKE,
    "limit of 200,000,000": lambda text: text.replace(
        "ground_m = 750", 'height_grid = "/dev/zero"'
    ),
    "up to 500,000,000": lambda text: text + '[recording]\ntracks = "huge.npz"',
}


@pytest.mark.parametrize("message", SCENARIOS)
def test_a_scenario_past_a_limit_is_refused_in_one_line(tmp_path, message):
    path = new_scenario(tmp_path / "big.toml")
    path.write_text(SCENARIOS[message](path.read_text()))
    write_tracks_that_claim_a_terabyte(tmp_path / "huge.npz")
    finished = capped(*OPFOR, "scenario", "check", path.name, cwd=tmp_path)
    assert finished.returncode == 1
    assert re.fullmatch(f"opfor: big.toml.{{,200}}{message}.{{,200}}\n", finished.stderr)


def write_tracks_that_claim_a_terabyte(path):
    np.savez(path, format=1)
    header = {"descr": "<U1", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(names := io.BytesIO(), header)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("names.npy", names.getvalue())


PCAP = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 101)
SECTION = struct.pack("<IIIHHqI", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28)


def record(payload, identifier=0, fragment=0):
    ip = struct.pack(">BxHHHBB10x", 0x45, 20 + len(payload), identifier, fragment, 64, 17)
    return struct.pack("<4I", 1, 0, *[20 + len(payload)] * 2) + ip + payload


STATE = record(struct.pack(">4H", 3000, 3000, 152, 0) + blank(1, 1).tobytes())
CAPTURES = {
    "impossible length": lambda: PCAP + STATE + struct.pack("<4I", 1, 0, 2**31, 2**31),
    "limit of 10,000 sections": lambda: SECTION * 200_000,
    "too long for a datagram": lambda: gzip.compress(b"AAAAAAAAAAA=,") + ZEROS * 200,
    "fragments were skipped": lambda: (
        PCAP + b"".join(record(bytes(8), n % 65536, 0x2001 + n % 7) for n in range(50_000))
    ),
}
ZEROS = gzip.compress(bytes(10_000_000))


@pytest.mark.parametrize("note", CAPTURES)
def test_a_capture_past_a_limit_is_read_up_to_it(tmp_path, note):
    (tmp_path / "big").write_bytes(CAPTURES[note]())
    finished = capped(*OPFOR, "monitor", tmp_path / "big", "--json")
    assert note in finished.stderr
    assert json.loads(finished.stdout)["pdus"] == (note == "impossible length")


def test_a_capture_larger_than_memory_is_streamed(tmp_path):
    filler = gzip.compress(record(bytes(60_000)) * 170)
    (tmp_path / "big").write_bytes(gzip.compress(PCAP) + filler * 110 + gzip.compress(STATE))
    assert json.loads(capped(*OPFOR, "monitor", tmp_path / "big", "--json").stdout)["pdus"] == 1


def test_a_federates_message_cannot_unpack_into_much_more():
    script = r"""
from opfor.bridge.lockstep.messages import ProtocolError, unpack
full = b"\xdc\xff\xff"
long, many = b"\xdd\x03\0\0\0" + b"\x80" * (3 << 24), full + (full + b"\x80" * 65535) * 1000
for data in long, many, b"\x91" * 10**7:
    try:
        unpack(data)
    except ProtocolError as error:
        print(error)
"""
    assert capped(sys.executable, "-c", script).stdout.splitlines() == [
        "sent a list or map of over 65,536 entries",
        "sent a message of over 4,000,000 entries",
        "sent bytes that are not msgpack",
    ]


def test_an_endless_key_is_refused():
    finished = capped(*OPFOR, "federate", "check", "tcp://127.0.0.1:1", "--key", "/dev/zero")
    assert "/dev/zero is not a key" in finished.stderr


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    windows = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    finished = run_opfor("scenario", "new", "\u6f14\u7fd2.toml", cwd=tmp_path, env=windows)
    assert finished.stdout.startswith(r"Wrote \u6f14\u7fd2.toml")
