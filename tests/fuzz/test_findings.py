"""What fuzzing and the specifications showed to be wrong, each as a small input."""

import io
import struct
import subprocess

import msgpack
import numpy as np
import pytest

from opfor.bridge.datagrams import LAST_TIME_S
from opfor.bridge.dis.encode import blank
from opfor.bridge.export.formats import export
from opfor.bridge.traffic.source import open_source
from opfor.cgf.drivers.live.checkpoints.checkpoint import read_checkpoint
from opfor.cli.web.plan.changes import Change
from opfor.errors import OpforError
from opfor.scenarios.terrain.height_grid import read_height_grid
from opfor.scenarios.terrain.store import UNREADABLE, load_ground
from tests.fuzz import checkpoints, grounds, lockstep, plans
from tests.fuzz.battle import fresh_battle
from tests.support import need_program

UDP = struct.pack(">4H", 3000, 3000, 152, 0) + blank(1, 1).tobytes()
IPV4 = struct.pack(">BxH4xBB10x", 0x45, 20 + len(UDP), 64, 17) + UDP
IPV6 = struct.pack(">IHBB", 6 << 28, len(UDP), 17, 64) + bytes(range(32, 64)) + UDP


def block(kind, body):
    body += bytes(-len(body) % 4)
    size = struct.pack("<I", len(body) + 12)
    return struct.pack("<I", kind) + size + body + size


def pcapng(path, *blocks, snap_bytes=0):
    section = block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))
    path.write_bytes(section + block(1, struct.pack("<H2xI", 101, snap_bytes)) + b"".join(blocks))
    return path


def packet(frame, high_time=0):
    return block(6, struct.pack("<5I", 0, high_time, 0, len(frame), len(frame)) + frame)


def read(path):
    with open_source(path, port=3000) as source:
        (batch,) = filter(len, source)
    return batch, " ".join(source.notes)


def test_a_time_beyond_any_clock_is_brought_within_pcaps(tmp_path):
    batch, notes = read(pcapng(tmp_path / "late", packet(IPV4), packet(IPV4, 2**32 - 1)))
    assert batch.time_s.tolist() == [0, LAST_TIME_S]
    assert "after 2106" in notes


def test_a_simple_packets_padding_is_not_data(tmp_path):
    simple = block(3, struct.pack("<I", len(IPV4)) + IPV4[:-2])
    batch, _ = read(pcapng(tmp_path / "cut", simple, snap_bytes=len(IPV4) - 2))
    assert (batch.length.tolist(), batch.cut.tolist()) == ([142], [True])


def test_a_loggers_line_longer_than_any_datagram_is_damaged(tmp_path):
    (tmp_path / "log").write_bytes(b"AAAAAAAAAAA=," + b"A" * 100_000 + b"\n")
    batch, notes = read(tmp_path / "log")
    assert batch.payloads() == [b""]
    assert "line 1 is cut off or damaged" in notes


def test_udp_over_ipv6_is_written_with_its_checksum(tmp_path):
    export(pcapng(tmp_path / "six", packet(IPV6)), out := tmp_path / "out.pcap")
    fields = ["-o", "udp.check_checksum:TRUE", "-T", "fields", "-e", "udp.checksum.status"]
    assert subprocess.check_output([need_program("tshark"), "-r", out, *fields]) == b"1\n"


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def others_of_a_missing_unit(message):
    rows = np.frombuffer(message["arrays"]["others"], "<f4").copy()
    rows[1] = 70_000
    return {"arrays": message["arrays"] | {"others": rows.tobytes()}}


@pytest.mark.parametrize(
    ("kind", "change", "words"),
    [
        ("step", lambda _: {"places": [0, 0]}, "a place twice"),
        ("step", lambda _: {"places": [-1, 0]}, "place -1 in a batch of 2"),
        ("step", lambda _: {"places": [0.5, 0]}, "place 0.5"),
        ("reset", lambda _: {"seeds": [2**64 - 1, 0]}, 'bad "reset": seeds'),
        ("state", lambda _: {"tick": nested(400)}, r"asked for tick \[\[\[.{,40}, when"),
        ("fire", others_of_a_missing_unit, "unit 70000 of place 0 in row 0"),
    ],
)
def test_a_wrong_lockstep_message_is_named(kind, change, words):
    messages = list(map(msgpack.unpackb, lockstep.converse(1, {})))
    turn = [message["type"] for message in messages].index(kind)
    wrong = msgpack.packb(messages[turn] | change(messages[turn]))
    with pytest.raises(OpforError, match=words):
        lockstep.converse(1, {turn: wrong})


def changed_archive(archive, **changes):
    with np.load(io.BytesIO(archive)) as arrays:
        changes = {name: change(arrays[name]) for name, change in changes.items()}
        np.savez(file := io.BytesIO(), **dict(arrays) | changes)
    return file.getvalue()


@pytest.mark.parametrize(
    "changes",
    [
        {"cover": lambda cover: cover[:1]},
        {"cover": lambda cover: cover + 5},
        {"heights_m": lambda heights_m: heights_m * np.float32("nan")},
        {"heights_m": np.ravel, "cover": np.ravel},
        {"east_m": np.flip},
        {"notes": np.atleast_2d},
    ],
)
def test_kept_ground_that_kernels_could_not_walk_is_unreadable(tmp_path, changes):
    (path := tmp_path / "ground.npz").write_bytes(sound := next(grounds.seeds(None)))
    assert load_ground(path).notes == ("Voids.",)
    path.write_bytes(changed_archive(sound, **changes))
    with pytest.raises(UNREADABLE):
        load_ground(path)


@pytest.mark.parametrize(("at", "byte"), [(8, 1), (10, 99), (10, 12)])
def test_kept_ground_with_a_damaged_directory_is_unreadable(tmp_path, at, byte):
    """It seems to be encrypted, or packed by another method."""
    archive = bytearray(next(grounds.seeds(None)))
    archive[archive.index(b"PK\1\2") + at] = byte
    (path := tmp_path / "ground.npz").write_bytes(archive)
    with pytest.raises(UNREADABLE):
        load_ground(path)


def test_a_checkpoint_with_a_route_beyond_any_map_is_damaged(tmp_path):
    archive = changed_archive(
        next(checkpoints.seeds(None)), routes_m=lambda routes_m: routes_m + 1e200
    )
    (path := tmp_path / "saved").write_bytes(archive)
    with pytest.raises(OpforError, match="is damaged"):
        fresh_battle().keeper.restore(read_checkpoint(path), path, "command")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("void", ["-1.79769e308", "inf"])
def test_a_vast_number_among_heights_is_named(tmp_path, void):
    (path := tmp_path / "grid.csv").write_text(f"700,720,725\n{void},730,725\n{void},700,741\n")
    with pytest.raises(ValueError, match=f"line 2 holds '{void}' in column 1"):
        read_height_grid(path)


@pytest.mark.filterwarnings("error")
def test_a_plan_with_a_place_beyond_any_map_is_still_drawn():
    drawn = plans.sketch_after([Change(place=("orders", 1, "area", "north_m"), value=1.7e308)])
    shapes = {item["place"]: item["shapes"] for item in drawn["items"]}
    assert shapes["orders", 0]
    assert not shapes["orders", 1]
