import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from itertools import pairwise
from pathlib import Path

import pytest

from opfor.bridge.capture.record import record
from opfor.bridge.doctor.diagnose import diagnose
from opfor.bridge.network.udp import Listener, Sender
from opfor.bridge.replay.player import ReplaySettings, replay
from opfor.bridge.traffic.filters import Filter
from opfor.bridge.traffic.source import open_source
from opfor.errors import OpforError
from tests.bridge.packets import Packet, clean_exercise, order, read_packets, write_packets
from tests.support import OPFOR, free_port, need_program, next_note, opfor_json, run_opfor


@pytest.fixture
def url():
    return f"udp://127.255.255.255:{free_port()}"


@pytest.fixture
def exercise(shared):
    return shared / "captures/forms/exercise.pcap"


@contextlib.contextmanager
def recording(url, path, opfor=OPFOR, **options):
    command = [*opfor, "record", url, path, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            assert "Recording" in next_note(process)
            yield process
        finally:
            process.kill()


def heard_of(capture, url, **settings):
    """Replay quickly, and give the report and the packets."""
    with Listener(url) as listener:
        report = replay(
            capture, url, ReplaySettings(**{"speed": 1e3, "join_exercises": [1]} | settings)
        )
        packets, end_s = [], time.monotonic() + 30
        while len(packets) < report.datagrams and time.monotonic() < end_s:
            batch = listener.receive(0.01)
            packets += map(Packet, batch.time_s, map(bytearray, batch.payloads()))
    return report, packets


def stamp_s(packet):
    return (packet.get(">I", 4)[0] >> 1) * 3600 / 2**31


def gap_s(earlier_s, later_s):
    return (later_s - earlier_s + 1800) % 3600 - 1800


@pytest.mark.posix
def test_record_then_replay_returns_the_same_payloads(shared, tmp_path, url):
    odd = [
        "not-dis",
        "unknown-types",
        "length-wrong",
        "length-zero",
        "truncated-pdu",
        "bad-location",
    ]
    packets = [p for name in odd for p in read_packets(shared / f"captures/faults/{name}.pcap")]
    packets += [*clean_exercise(shared)[:30], order(13, 0, 44), order(12, 0, 28)]
    sent = [bytes(packet.payload) for packet in packets] + [b"\xfe" * 65507]
    path = tmp_path / "a.pcap"
    with recording(url, path) as recorder, Sender(url) as sender:
        sender.send(sent)
        recorder.terminate()
        assert json.load(recorder.stdout)["datagrams"] == len(sent)
    assert [packet.payload for packet in read_packets(path)] == sent
    tshark = [need_program("tshark"), "-r", path, "-Tfields", "-eudp.length"]
    assert list(map(int, subprocess.check_output(tshark).split())) == [8 + len(p) for p in sent]

    _, heard = heard_of(path, url, everything=True)
    assert [p.payload[:4] + p.payload[8:] for p in heard] == [p[:4] + p[8:] for p in sent]


def test_every_pdu_of_a_bundle_gets_the_new_exercise_and_stamp(shared, url):
    capture = shared / "captures/faults/bundle-padded.pcap"
    _, heard = heard_of(capture, url, as_exercise=9, join_exercises=[9], everything=True)
    pdus = 0
    for ours, theirs in zip(heard, read_packets(capture), strict=True):
        at = 0
        while at < len(theirs.payload):
            assert abs(gap_s(ours.time_s, stamp_s(Packet(0, ours.payload[at:])))) < 30
            theirs.put("B", at + 1, 9).put(">I", at + 4, *ours.get(">I", at + 4))
            at, pdus = at + -(-theirs.get(">H", at + 8)[0] // 8) * 8, pdus + 1
        assert ours.payload == theirs.payload
    assert pdus == 8


def test_a_killed_recorder_leaves_what_it_had_heard(shared, tmp_path, url):
    path, sent = tmp_path / "a.pcap", [packet.payload for packet in clean_exercise(shared)[:5]]
    with recording(url, path), Sender(url) as sender:
        sender.send(sent)
        end_s = time.monotonic() + 30
        while (
            path.stat().st_size < 24 + sum(58 + len(p) for p in sent) and time.monotonic() < end_s
        ):
            time.sleep(0.02)
    assert [packet.payload for packet in read_packets(path)] == sent


def test_a_full_disk_leaves_whole_packets_and_a_message(shared, tmp_path, url):
    resource = pytest.importorskip("resource")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    path, sent = tmp_path / "a.pcap", [packet.payload for packet in clean_exercise(shared)]
    with recording(url, path, preexec_fn=limit) as recorder, Sender(url) as sender:
        sender.send(sent)
        assert recorder.wait(30) == 1
        kept = [packet.payload for packet in read_packets(path)]
        assert f"holds the first {len(kept)} datagrams" in recorder.stderr.read()
    assert kept == sent[: len(kept)]
    assert path.stat().st_size > 5000 - 250


def test_recording_loses_no_file(exercise, tmp_path, url):
    path, junk = tmp_path / "a.pcap", tmp_path / "junk"
    path.write_bytes(exercise.read_bytes())
    junk.write_text("this is no capture")
    for name, overwrite, message in [
        (url, False, "--overwrite"),
        (path, True, "the file being read"),
        (junk, True, "not a capture"),
    ]:
        with open_source(name) as source, pytest.raises(OpforError, match=message):
            record(source, path, overwrite=overwrite)
    assert path.read_bytes() == exercise.read_bytes()
    assert opfor_json("record", exercise, junk, "--overwrite")["datagrams"] == 132


def test_timing_follows_the_capture_and_the_doctor_agrees(shared, exercise, tmp_path, url):
    _, heard = heard_of(exercise, url, speed=20, wanted=Filter(start_s=2))
    originals = clean_exercise(shared)[12:]
    for ours, theirs in zip(heard, originals, strict=True):
        due_s = (theirs.time_s - originals[0].time_s) / 20
        assert gap_s(stamp_s(heard[0]), stamp_s(ours)) == pytest.approx(due_s, abs=1e-4)
        assert gap_s(stamp_s(ours), ours.time_s) > -0.005  # never sent early
    assert heard[0].get(">f", 36)[0] == pytest.approx(20 * originals[0].get(">f", 36)[0])
    with open_source(write_packets(tmp_path / "a.pcap", heard)) as source:
        assert diagnose(source).findings == []


def test_a_loop_repeats_the_range_with_stamps_that_only_rise(exercise, url):
    wanted = Filter(start_s=1, end_s=1.9)
    report, heard = heard_of(exercise, url, loop=True, duration_s=1.5, speed=10, wanted=wanted)
    assert report.passes >= 2
    assert [p.payload[8:] for p in heard[:6]] == [p.payload[8:] for p in heard[6:12]]
    assert all(gap_s(stamp_s(one), stamp_s(other)) > 0 for one, other in pairwise(heard))


def test_orders_are_withheld_even_bundled_or_malformed(shared, tmp_path, url):
    state = clean_exercise(shared)[0]
    orders = [order(n, state.time_s, 48) for n in (11, 12, 13, 14, 51, 52, 53, 54)]
    orders.append(order(14, state.time_s, 40).put(">H", 8, 400))
    bundle = state.copy(payload=orders[3].payload + state.payload)
    report, [heard] = heard_of(write_packets(tmp_path / "a", [*orders, bundle]), url, speed=1)
    assert (report.withheld, heard.payload[8:]) == (10, state.payload[8:])


@contextlib.contextmanager
def live_exercise(url, payload):
    over = threading.Event()

    def run():
        with Sender(url) as sender:
            while not over.wait(0.05):
                sender.send([payload])

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def test_a_number_in_use_is_refused_unless_it_is_named(shared, exercise, url):
    heartbeat = bytes(clean_exercise(shared)[0].payload)
    command = ["replay", exercise, "--dis", url, "--speed", 1000]
    with live_exercise(url, heartbeat):
        with Listener(url) as listener:
            refused = run_opfor(*command, "--join-exercise", 2)
            assert set(listener.receive().payloads()) == {heartbeat}
        assert refused.returncode == 1
        assert "exercise 1 is in use" in refused.stderr
        assert opfor_json(*command, "--join-exercise", 1)["datagrams"] == 132
        assert opfor_json(*command, "--as-exercise", 2, "--listen-for", 0.5)["exercises"] == [2]


def test_a_unicast_receiver_keeps_its_port(exercise):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        to = f"udp://127.0.0.1:{receiver.getsockname()[1]}"
        with exercise.open("rb") as file:
            told = run_opfor("replay", "-", "--dis", to, "--end", 0, stdin=file)
        assert "cannot hear" in told.stderr
        receiver.setblocking(False)
        assert len(receiver.recv(999)) == 176


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"as_exercise": 5}, "would merge"),
        ({"wanted": Filter(exercises=[5])}, "--as-exercise"),
        ({"speed": float("nan")}, "speed"),
        ({"listen_s": 0}, "--join-exercise"),
    ],
)
def test_what_cannot_be_meant_is_refused(shared, url, settings, message):
    with pytest.raises(OpforError, match=message):
        replay(shared / "captures/faults/two-exercises.pcap", url, ReplaySettings(**settings))


@pytest.mark.parametrize(
    ("name", "span_s"), [("duel-one-future-time", 60.01), ("clock-steps-back", 99.01)]
)
def test_a_faulty_capture_clock_neither_stalls_nor_rushes_a_replay(shared, url, name, span_s):
    capture = shared / f"cases/traffic/{name}.pcap"
    with Listener(url) as listener:
        told = opfor_json("replay", capture, "--dis", url, "--speed", 200, "--join-exercise", 1)
        heard = [Packet(0, payload) for payload in listener.receive(0.2).payloads()]
    assert len(heard) == told["datagrams"]
    assert 200 * gap_s(stamp_s(heard[0]), stamp_s(heard[-1])) == pytest.approx(span_s, abs=0.05)


@pytest.mark.parametrize("relayed", [False, True])
@pytest.mark.linux
def test_a_pause_of_the_recorder_changes_no_time(shared, tmp_path, url, relayed):
    start = f"import opfor.bridge.network.udp as u; u._enlarge_buffer = lambda _: {not relayed}\n"
    opfor = [sys.executable, "-c", start + "import opfor.cli.main as cli; cli.main()"]
    path, sent_s = tmp_path / "a.pcap", []
    with recording(url, path, opfor) as recorder, Sender(url) as sender:
        children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text()
        paused = [recorder.pid, *map(int, children.split())]
        for pid in paused:
            os.kill(pid, signal.SIGSTOP)
        try:
            for packet in clean_exercise(shared)[:3]:
                time.sleep(0.1)
                before_s = time.time()
                sender.send([packet.payload])
                sent_s.append((before_s, time.time()))
            time.sleep(0.2)
        finally:
            for pid in paused:
                os.kill(pid, signal.SIGCONT)
        recorder.terminate()
        recorder.wait(30)
    for packet, (before_s, after_s) in zip(read_packets(path), sent_s, strict=True):
        assert before_s - 0.001 < packet.time_s < after_s + 0.1


@pytest.mark.posix
def test_a_file_that_is_being_recorded_is_not_replaced(exercise, tmp_path, url):
    path, link = tmp_path / "a.pcap", tmp_path / "link.pcap"
    link.symlink_to(path)
    with recording(url, path) as recorder, Sender(url) as sender:
        for command in (["record", exercise, link], ["export", exercise, "--out", path]):
            refused = run_opfor(*command, "--overwrite")
            assert (refused.returncode, "is recording" in refused.stderr) == (1, True)
        sender.send([b"kept"])
        recorder.terminate()
        recorder.wait(30)
    assert [packet.payload for packet in read_packets(path)] == [b"kept"]
    assert opfor_json("record", exercise, path, "--overwrite")["datagrams"] == 132
