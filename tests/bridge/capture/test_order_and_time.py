import base64
import os
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opfor.bridge.capture import feed
from opfor.bridge.dis.encode import blank
from opfor.bridge.doctor.diagnose import diagnose
from opfor.bridge.monitor.summary import summarise
from opfor.bridge.traffic.source import open_source
from opfor.errors import OpforError
from tests.bridge.capture.test_reading import ipv4, udp
from tests.bridge.packets import read_packets

START_S = 1_700_000_000


def state(time_s, appearance=0):
    record = blank(1, 1, time_s=START_S + time_s)
    record["entity_id"], record["appearance"] = (1, 1, 1), appearance
    return record.tobytes()


def pcap(timed_packets):
    parts = [struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 101)]
    for time_s, packet in timed_packets:
        clock = divmod(round((START_S + time_s) * 1e6), 10**6)
        parts.append(struct.pack("<4I", *clock, len(packet), len(packet)) + packet)
    return b"".join(parts)


def read(path, buffer_bytes=feed.BUFFER_BYTES):
    """Times, payloads and notes."""
    with pytest.MonkeyPatch.context() as patch, open_source(path) as source:
        patch.setattr(feed, "BUFFER_BYTES", buffer_bytes)
        batches = list(source)
    times_s = np.concatenate([batch.time_s for batch in batches])
    return times_s, [one for batch in batches for one in batch.payloads()], source.notes


def with_lost_fragment(seconds):
    """A tank reports each second and is destroyed at the last. Its second datagram is cut."""
    packets = [
        (at_s, ipv4(udp(state(at_s, 24 * (at_s == seconds))))) for at_s in range(seconds + 1)
    ]
    packets[1] = (1, ipv4(udp(state(1) * 2)[:160], more=True))
    return pcap(packets)


@pytest.mark.parametrize("buffer_bytes", [150, 700, 1 << 20])
@pytest.mark.parametrize("seconds", [2, 16, 50])
def test_what_came_before_a_lost_fragment_keeps_its_place(tmp_path, seconds, buffer_bytes):
    (path := tmp_path / "a.pcap").write_bytes(with_lost_fragment(seconds))
    times_s, payloads, _ = read(path, buffer_bytes)
    assert (times_s - START_S).tolist() == list(range(seconds + 1))
    assert payloads[1].startswith(state(1))
    found = summarise(path)
    assert (found["malformed"], found["entities"][0]["damage"]) == (1, "destroyed")


@pytest.mark.posix
def test_a_pipe_that_is_stopped_gives_what_waited_for_a_fragment():
    out, into = os.pipe()
    os.write(into, with_lost_fragment(2))
    with open(out), open(into, "w"), open_source(f"/dev/fd/{out}") as source:
        count = 0
        for batch in source:
            count += len(batch)
            if count:
                source.stop()
    assert (count, source.notes) == (3, [])


@given(
    row=st.integers(0, 59),
    run=st.sampled_from([1, 1, 3, 16, "to the end"]),
    error_s=st.sampled_from([-1e9, -3600, -100, 100, 3600, 1e9]),
    buffer_bytes=st.sampled_from([200, 1500, 1 << 20]),
)
def test_wrong_times_are_put_right(tmp_path_factory, row, run, error_s, buffer_bytes):
    true_s = np.arange(60) * 0.75
    captured_s = true_s.copy()
    if run == "to the end":
        captured_s[max(row, 2) :] -= abs(error_s)
    else:
        row = row if run == 1 else min(max(row, 17), 42)
        captured_s[row : row + run] += error_s
    path = tmp_path_factory.mktemp("times") / "a.pcap"
    path.write_bytes(pcap(zip(captured_s, (ipv4(udp(state(t))) for t in true_s), strict=True)))
    times_s, _, notes = read(path, buffer_bytes)
    assert times_s - START_S == pytest.approx(true_s, abs=1e-3)
    assert len(notes) == 1


@pytest.mark.parametrize("times_s", [[0, 1, 2, 900], [0, 900, 901, 902], [0, 1, 0.5, 4000, 4001]])
def test_silences_and_slight_disorder_are_left_alone(tmp_path, times_s):
    (path := tmp_path / "a.pcap").write_bytes(pcap((t, ipv4(udp(state(t)))) for t in times_s))
    read_s, _, notes = read(path)
    assert ((read_s - START_S).tolist(), notes) == (times_s, [])


def test_one_future_time_changes_no_summary_and_blames_no_sender(shared):
    clean, odd = (
        shared / f"cases/traffic/{name}.pcap" for name in ("duel", "duel-one-future-time")
    )
    assert read(odd)[0] == pytest.approx(read(clean)[0], rel=0, abs=1e-3)
    assert "datagram 11 is wrong by +3,600.0 s" in summarise(odd)["notes"][0]
    with open_source(odd) as source:
        assert diagnose(source).findings == []


def test_a_clock_that_steps_back_keeps_the_span(shared):
    found = summarise(shared / "cases/traffic/clock-steps-back.pcap")
    assert found["span_s"] == pytest.approx(99.01, abs=0.02)
    assert "steps back by 3,600.0 s" in found["notes"][0]


def signed(data):
    return ",".join(map(str, np.frombuffer(data, np.int8)))


def encoded(data):
    return base64.b64encode(data).decode()


OPEN_DIS_LINES = {
    "one list": lambda time, pdu: f"{signed(time + pdu)} # DisPduType 01 ENTITY_STATE",
    "one list and no comment": lambda time, pdu: signed(time + pdu),
    "two lists": lambda time, pdu: f"[{signed(time)}],[{signed(pdu)}] # ENTITY_STATE",
    "one string": lambda time, pdu: encoded(time + pdu),
    "two strings": lambda time, pdu: f"{encoded(time)},{encoded(pdu)}",
    "two strings and no comma": lambda time, pdu: encoded(time) + encoded(pdu),
}


@pytest.mark.parametrize("heading", ["", "# Start, ENCODING_PLAINTEXT, [PduRecorder] 20220101\r\n"])
@pytest.mark.parametrize("form", OPEN_DIS_LINES)
def test_every_text_encoding_of_open_dis(shared, tmp_path, form, heading):
    packets = read_packets(shared / "cases/traffic/duel.pcap")
    since_s = [packet.time_s - packets[0].time_s + 0.123 for packet in packets]
    sent = [bytes(packet.payload) for packet in packets]
    lines = map(OPEN_DIS_LINES[form], (round(t * 1e9).to_bytes(8) for t in since_s), sent)
    (path := tmp_path / "log").write_text(heading + "".join(f"{line}\r\n" for line in lines))
    times_s, payloads, notes = read(path)
    assert (payloads, notes) == (sent, [])
    assert times_s == pytest.approx(since_s)


def test_a_plain_log_is_the_capture_that_it_was_made_from(shared):
    log, capture = (shared / "cases/traffic" / name for name in ("duel-plain.dislog", "duel.pcap"))
    assert read(log)[1] == read(capture)[1]


def test_the_binary_encoding_of_open_dis_is_named(tmp_path):
    (tmp_path / "log").write_text((state(0) * 3).decode(errors="replace"), "utf-8")
    with pytest.raises(OpforError, match="ENCODING_BINARY"):
        summarise(tmp_path / "log")
