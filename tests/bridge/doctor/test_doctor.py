import json
import random
import socket
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opfor.bridge.datagrams import Datagrams, pack_address
from opfor.bridge.dis.decode import decode
from opfor.bridge.doctor.diagnose import diagnose
from opfor.bridge.doctor.doctor import Doctor
from opfor.bridge.doctor.findings import MAX_SENDERS_PER_SYMPTOM
from opfor.bridge.traffic import history
from opfor.bridge.traffic.arrays import read_arrays
from opfor.bridge.traffic.source import open_source
from tests.bridge.packets import clean_exercise, order, write_packets
from tests.support import OPFOR, free_port, need_program, next_note, opfor_json, run_opfor

BLUE, RED, TANK = "1:10 at 192.0.2.10", "2:20 at 192.0.2.20", (2, 20, 1)


def examine(packets, batch_size=10**9):
    packets, doctor = sorted(packets, key=lambda packet: packet.time_s), Doctor()
    for first in range(0, len(packets), batch_size):
        part = packets[first : first + batch_size]
        batch = Datagrams.from_payloads([p.payload for p in part], [p.time_s for p in part])
        batch.source_address[:] = [pack_address(p.host) for p in part]
        batch.source_port[:] = [p.port for p in part]
        doctor.feed(decode(batch))
        doctor.findings()  # asking must change nothing
    return doctor.findings()


def examine_file(path):
    with open_source(path) as source:
        return diagnose(source).findings


def tank(packets):
    return [p for p in packets if p.pdu_type == 1 and p.entity == TANK]


def change_tank(change, reports=slice(None)):
    def plant(packets):
        for packet in tank(packets)[reports]:
            change(packet)
        return packets

    return plant


def change_red(at, value):
    return lambda packets: [p.put("B", at, value) if p.port == 50020 else p for p in packets]


def without(unwanted):
    return lambda packets: [p for p in packets if p not in unwanted(packets)]


def adding(extra):
    return lambda packets: packets + extra(packets)


def scale(layout, at, factor):
    return lambda p: p.put(layout, at, *(factor * value for value in p.get(layout, at)))


def little_endian(packet):
    for layout, at in (("IH", 4), ("3H", 12), ("3f3d3fI", 36)):
        packet.put(f"<{layout}", at, *packet.get(f">{layout}", at))


def twin(packets, **source):
    return [scale(">d", 48, 1.001)(p.copy(0.4, **source)) for p in tank(packets)]


def every_frame(packets, rate_hz, seconds):
    start = tank(packets)[0]
    place, velocity = np.array(start.get(">3d", 48)), np.array(start.get(">3f", 36))
    steps_s = np.arange(-seconds * rate_hz, 0) / rate_hz
    return [start.copy(step_s).put(">3d", 48, *(place + velocity * step_s)) for step_s in steps_s]


def at_rest(packets):
    place = tank(packets)[0].get(">3d", 48)
    return change_tank(lambda p: p.put(">3f3d", 36, 0, 0, 0, *place))(packets)


def direct_hits(packets, count):
    fire, detonation = [p for p in packets if p.pdu_type in (2, 3)][:2]
    shots = [
        (p.copy(n), n) for n in range(1, count + 1) for p in (fire, detonation.put("B", 100, 1))
    ]
    detonation.put("B", 100, 3)
    return [p.put(">H", 34, 100 + n) for p, n in shots]


def as_update(packet):
    body = packet.payload
    packet.payload = body[:18] + bytes(2) + body[36:88]
    packet.put("B", 2, 67).put(">H", 8, 72)


def in_body_axes(packet):
    speed_mps = np.linalg.norm(packet.get(">3f", 36))
    packet.put(">3f", 36, speed_mps, 0, 0).put("B", 88, 6)


def hits_with(layout, at, *values):
    return adding(
        lambda ps: [
            p.put(layout, at, *values) if p.pdu_type == 3 else p for p in direct_hits(ps, 4)
        ]
    )


def leaves_after_hits(later_s):
    def plant(packets):
        hits = direct_hits(packets, 3)
        gone = [p for p in tank(packets) if p.time_s > hits[-1].time_s + later_s]
        gone[0].put(">I", 84, 1 << 23)
        return [p for p in packets + hits if p not in gone[1:]]

    return plant


def from_red(pdu_type, size, body=b""):
    def extra(packets):
        packet = order(pdu_type, packets[0].time_s + 5, size).put(">2H", 12, 2, 20)
        return [packet.put(f"{len(body)}s", 24, body).copy(host="192.0.2.20", port=50020)]

    return adding(extra)


def twice(packets):
    return packets + [p.copy() for p in packets if p.pdu_type != 1]


def flying_by_local_angles(packet):
    packet.put("B", 21, 2).put(">3f", 72, 1.5 * np.pi, 0, 0)


def detonations(packets):
    return [p for p in packets if p.pdu_type == 3]


def second_fire(packets):
    return [p for p in packets if p.pdu_type == 2][1:2]


FAULTS = {
    "exercise": ("split-exercise", change_red(1, 2)),
    "version": ("mixed-versions", change_red(0, 6)),
    "second socket": ("duplicate-id", adding(lambda ps: twin(ps, port=50021))),
    "one socket, two markings": (
        "duplicate-id",
        adding(lambda ps: [p.put("3s", 129, b"TWO") for p in twin(ps)]),
    ),
    "one socket, two places": ("duplicate-id", adding(twin)),
    "zeros": ("zero-location", change_tank(lambda p: p.put(">3d", 48, 0, 0, 0))),
    "lat, lon": ("degrees-in-location", change_tank(lambda p: p.put(">3d", 48, 36.6, -121.9, 900))),
    "lon, lat": ("degrees-in-location", change_tank(lambda p: p.put(">3d", 48, 151, -33, 0))),
    "kilometres": ("bad-location", change_tank(scale(">3d", 48, 0.001))),
    "feet": ("bad-location", change_tank(scale(">3d", 48, 3.28), slice(1))),
    "huge": ("bad-location", change_tank(scale(">3d", 48, 1e300))),
    "NaN": ("bad-location", change_tank(lambda p: p.put(">d", 56, np.nan), slice(3, 4))),
    "NaN velocity": ("bad-number", change_tank(lambda p: p.put(">f", 36, np.nan))),
    "length in bits": ("wrong-length", change_tank(lambda p: p.put(">H", 8, 144 * 8))),
    "length less header": ("wrong-length", change_tank(lambda p: p.put(">H", 8, 132))),
    "stray bytes": ("wrong-length", change_tank(lambda p: p.payload.extend(b"\r\n"))),
    "little-endian": ("byte-order", change_tank(little_endian)),
    "little-endian place": (
        "byte-order",
        change_tank(lambda p: p.put("<3d", 48, *p.get(">3d", 48))),
    ),
    "version 0": ("bad-version", change_tank(lambda p: p.put("B", 0, 0))),
    "gap": ("missing-heartbeat", without(lambda ps: tank(ps)[2:17])),
    "falls silent": ("missing-heartbeat", without(lambda ps: tank(ps)[3:])),
    "60 Hz": ("flood", adding(lambda ps: every_frame(ps, 60, 2))),
    "20 Hz for long": ("flood", adding(lambda ps: every_frame(ps, 20, 20))),
    "comments": (
        "flood",
        adding(lambda ps: [tank(ps)[0].copy(n / 1000).put("B", 2, 22) for n in range(700)]),
    ),
    "no velocity": ("wrong-velocity", change_tank(scale(">3f", 36, 0))),
    "knots": ("wrong-velocity", change_tank(scale(">3f", 36, 1.944))),
    "backwards": ("wrong-velocity", change_tank(scale(">3f", 36, -1))),
    "local axes": ("wrong-velocity", change_tank(lambda p: p.put(">3f", 36, 0, -10, 0))),
    "clock forward": ("clock-jump", change_tank(lambda p: p.shift_stamp(30), slice(10, None))),
    "clock back": ("clock-jump", change_tank(lambda p: p.shift_stamp(-600), slice(10, None))),
    "no fire": ("detonation-without-fire", without(second_fire)),
    "no reaction": ("no-reaction", adding(lambda ps: direct_hits(ps, 4))),
    "no reaction, then leaves": ("no-reaction", leaves_after_hits(5)),
    "long start": ("wrong-length", from_red(13, 44 + 12)),
    "long stop": ("wrong-length", from_red(14, 40 + 12)),
    "long reliable acknowledge": ("wrong-length", from_red(55, 32 + 12)),
    "short stop": ("wrong-length", from_red(14, 28)),
    "length in one byte": ("byte-order", change_tank(lambda p: p.put("2B", 8, len(p.payload), 0))),
    "exercise 0, heard first": (
        "split-exercise",
        adding(lambda ps: [p.copy(-9).put("B", 1, 0) for p in from_red(22, 32)(ps)[-1:]]),
    ),
}

HARMLESS = {
    "clean": lambda packets: packets,
    "updates": change_tank(as_update, slice(1, None, 2)),
    "body axes": change_tank(in_body_axes),
    "restart on a new port": change_tank(lambda p: setattr(p, "port", 1234), slice(10, None)),
    "new marking": change_tank(lambda p: p.put("3s", 129, b"NEW"), slice(5, 9)),
    "one teleport": change_tank(scale(">d", 48, 1.001), slice(10, None)),
    "5 s heartbeat": without(lambda ps: [p for n, p in enumerate(tank(ps)) if n % 5]),
    "10 Hz": adding(lambda ps: every_frame(ps, 10, 30)),
    "over the hour": lambda packets: [p.shift_stamp(2390) for p in packets],
    "leaves": lambda ps: without(lambda ps: tank(ps)[3:])(
        change_tank(lambda p: p.put(">I", 84, 1 << 23), slice(2, 3))(ps)
    ),
    "stopped": lambda ps: [*without(lambda ps: tank(ps)[3:])(ps), order(14, ps[15].time_s, 40)],
    "stopped reliably": lambda ps: [
        *without(lambda ps: tank(ps)[3:])(ps),
        order(54, ps[15].time_s, 40),
    ],
    "padded start": from_red(13, 48),
    "removed when killed": leaves_after_hits(0),
    "smoke rounds": hits_with(">H", 80, 2000),
    "rifle rounds": hits_with(">2BH4BH", 72, 2, 8, 225, 2, 1, 0, 0, 5000),
    "overturned wreck": change_tank(lambda p: p.put(">3fI", 72, 1.57, 0, 0, 3 << 3)),
    "explosions": lambda ps: [
        p.put("B", 10, 0x20) if p.pdu_type == 3 else p for p in ps if p.pdu_type != 2
    ],
    "fire just after": lambda ps: [p.copy(1.5) if p.pdu_type == 2 else p for p in ps],
    "reacts": lambda ps: (
        change_tank(lambda p: p.put(">I", 84, 8), slice(12, None))(ps) + direct_hits(ps, 4)
    ),
}

WARNINGS = {
    "slow heartbeat at rest": (
        "missing-heartbeat",
        lambda ps: without(lambda ps: tank(ps)[2:17])(at_rest(ps)),
    ),
    "one hit": ("no-reaction", adding(lambda ps: direct_hits(ps, 1))),
    "two hits heard twice": ("no-reaction", adding(lambda ps: twice(direct_hits(ps, 2)))),
    "upside down": ("bad-orientation", change_tank(lambda p: p.put(">3f", 72, 1.57, 0, 0))),
    "aircraft with local angles": ("bad-orientation", change_tank(flying_by_local_angles)),
    "long comment": ("wrong-length", from_red(22, 32 + 12)),
    "two versions": ("mixed-versions", change_tank(lambda p: p.put("B", 0, 6), slice(5, 6))),
    "no type": ("unset-field", change_tank(lambda p: p.put(">Q", 20, 0))),
    "stuck clock": ("clock-rate", change_tank(lambda p: p.put(">I", 4, 0))),
    "degrees": ("bad-orientation", change_tank(lambda p: p.put(">3f", 72, 90, 0, 0))),
    "static": ("static-entity-moves", change_tank(lambda p: p.put("B", 88, 1))),
    "echo": ("repeated-pdu", adding(lambda ps: [p.copy(port=9) for p in tank(ps)])),
    "spare bytes": (
        "wrong-length",
        change_tank(lambda p: p.put(">H", 8, len(p.payload) + 16).payload.extend(bytes(16))),
    ),
}


@pytest.mark.parametrize(
    ("severity", "kind", "plant"),
    [pytest.param("fault", *case, id=name) for name, case in FAULTS.items()]
    + [pytest.param("warning", *case, id=name) for name, case in WARNINGS.items()],
)
def test_a_planted_symptom_is_the_only_finding(shared, severity, kind, plant):
    packets = plant(clean_exercise(shared))
    findings = examine(packets)
    assert {(f.severity, f.kind, f.who) for f in findings} == {(severity, kind, RED)}
    assert examine(packets, batch_size=len(packets) // 7) == findings


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_habits_are_no_finding(shared, name):
    packets = HARMLESS[name](clean_exercise(shared))
    assert examine(packets) == examine(packets, batch_size=19) == []


def test_both_hosts_of_one_identifier_are_named(shared):
    packets = clean_exercise(shared)
    faults = [
        f for f in examine(packets + twin(packets, host="192.0.2.99")) if f.severity == "fault"
    ]
    assert {f.kind for f in faults} == {"duplicate-id"}
    assert all(word in faults[0].problem for word in ("2:20:1", "192.0.2.99", "192.0.2.20"))


def test_a_round_fired_before_the_capture_began_is_only_a_warning(shared):
    packets = clean_exercise(shared)
    began_s = detonations(packets)[0].time_s - 0.3
    [finding] = examine([p for p in packets if p.time_s > began_s])
    assert (finding.kind, finding.severity) == ("detonation-without-fire", "warning")


def test_a_sender_on_its_librarys_defaults_is_blamed_and_not_the_sound_one(shared):
    findings = examine_file(shared / "cases/traffic/library-defaults.pcap")
    assert {f.who for f in findings} == {"192.0.2.10"}
    assert {f.kind for f in findings} == {"split-exercise", "unset-field", "clock-rate"}


@pytest.mark.parametrize(
    ("name", "kind", "who", "words"),
    [
        ("cases/traffic/no-reaction.pcap", "no-reaction", "17:1 at 127.0.0.1", "4 direct hits"),
        ("cases/traffic/local-angles.pcap", "bad-orientation", BLUE, "upside down"),
        ("cases/traffic/length-one-byte.pcap", "byte-order", BLUE, "one byte"),
        ("captures/faults/datum-padding.pcap", "mixed-versions", BLUE, "5 as well as 7"),
    ],
)
def test_the_right_sender_and_cause_are_named(shared, name, kind, who, words):
    [finding] = examine_file(shared / name)
    assert (finding.kind, finding.who) == (kind, who)
    assert words in finding.problem


def test_bytes_that_are_no_identifier_name_no_sender(shared):
    packets = clean_exercise(shared)
    private = packets[0].copy(1).put("B", 2, 200).put(">3H", 12, 77, 77, 77)
    halved = packets[0].copy(2)
    del halved.payload[15:]
    findings = examine([*packets, private.copy().put(">H", 8, 0), private.put("B", 0, 6), halved])
    assert {(f.kind, f.who) for f in findings} == {
        ("wrong-length", "192.0.2.10"),
        ("mixed-versions", BLUE),
    }


def test_only_packets_that_were_cut_call_for_a_longer_snap_length(shared):
    [ended] = examine_file(shared / "captures/forms/cut-off.pcap")
    assert "ends within" in ended.problem
    assert "tcpdump" not in ended.advice
    snapped = examine_file(shared / "captures/forms/short-snaplen.pcap")
    assert ["tcpdump -s 0" in f.advice for f in snapped] == [True, True]


SAMPLES = {
    "bad-location.pcap": {"bad-location", "zero-location"},
    "bundle-unpadded.pcap": {"mixed-versions"},
    "datum-padding.pcap": {"mixed-versions"},
    "length-wrong.pcap": {"wrong-length"},
    "length-zero.pcap": {"wrong-length"},
    "mixed-versions.pcap": {"mixed-versions", "shared-application"},
    "not-dis.pcap": {"not-dis"},
    "out-of-order.pcap": {"out-of-order", "repeated-pdu"},
    "radio-padding.pcap": {"mixed-versions"},
    "timestamp-rollover.pcap": {"shared-application"},
    "truncated-pdu.pcap": {"wrong-length"},
    "two-exercises.pcap": {"split-exercise"},
    "cut-off.pcap": {"cut-capture"},
    "short-snaplen.pcap": {"cut-capture"},
    "disco-uav.session": {"static-entity-moves"},
    "vrf-turn.dislog": {"missing-heartbeat", "oversized-pdu"},
}


def test_every_sample_gives_its_findings_and_no_others(shared):
    paths = [*shared.glob("captures/*/*.pcap*"), *shared.glob("dis-corpus/recordings/*")]
    found = {path.name: {finding.kind for finding in examine_file(path)} for path in paths}
    assert len(found) > 40
    assert {name: kinds for name, kinds in found.items() if kinds} == SAMPLES


def test_tshark_bears_out_the_findings_in_real_recordings(shared):
    def table(name, display_filter, *fields):
        command = [need_program("tshark"), "-r", shared / f"dis-corpus/pcap/{name}.pcap"]
        command += ["-Y", display_filter, "-Tfields", *(f"-e{field}" for field in fields)]
        return np.loadtxt(subprocess.check_output(command, text=True).splitlines())

    time_s, pdu_type, length, udp_length = table(
        "vrf-turn", "dis", "frame.time_relative", "dis.pdu_type", "dis.pdu_length", "udp.length"
    ).T
    silent, oversized = examine_file(shared / "dis-corpus/recordings/vrf-turn.dislog")
    assert f"{time_s[-1] - time_s[pdu_type == 1][-1]:.1f} s" in silent.problem
    assert (length.max(), udp_length[length.argmax()] - 8) == (14064, 8192)
    assert "14064" in oversized.problem

    fields = ["dis.timestamp", *(f"dis.entity_location.{axis}" for axis in "xyz")]
    step = np.diff(table("disco-uav", 'dis.entity_marking == "TE0"', *fields), axis=0)[2]
    [moves] = examine_file(shared / "dis-corpus/recordings/disco-uav.session")
    assert f"{np.linalg.norm(step[1:]) / step[0]:.1f} m/s" in moves.problem


@given(seed=st.integers(0, 2**32))
def test_any_damage_to_the_bytes_is_survived(shared, seed):
    chance, packets = random.Random(seed), clean_exercise(shared)
    for packet in chance.sample(packets, 60):
        for _ in range(chance.randrange(1, 12)):
            packet.payload[chance.randrange(len(packet.payload))] = chance.choice([0, 1, 127, 255])
        del packet.payload[chance.randrange(1000) :]
    findings = examine(packets, batch_size=70)
    assert findings
    assert all(finding.problem.isprintable() for finding in findings)


def test_memory_and_findings_are_bounded(shared, monkeypatch):
    monkeypatch.setattr(history, "MAX_KEYS", 100)
    first = clean_exercise(shared)[0].put(">3d", 48, 0, 0, 0)
    findings = examine([first.copy().put(">H", 12, site) for site in range(1, 1001)], 100)
    assert len(findings) == MAX_SENDERS_PER_SYMPTOM + 1
    assert sum(finding.count for finding in findings) == 1000


def test_the_command_exits_1_on_a_fault_and_says_who_and_what_to_change(shared, tmp_path):
    packets = change_tank(lambda p: p.put("5s", 129, b"\x1b[2JX"))(clean_exercise(shared))
    capture = write_packets(tmp_path / "a.pcap", change_red(1, 2)(FAULTS["knots"][1](packets)))
    told = run_opfor("doctor", capture)
    assert told.returncode == 1
    assert f"FAULT split-exercise: {RED}" in told.stdout
    assert "same exercise number" in told.stdout
    assert "[2JX" in told.stdout
    assert "\x1b" not in told.stdout
    one = run_opfor("doctor", capture, "--exercise", 1, "--json")
    assert (one.returncode, json.loads(one.stdout)["findings"]) == (0, [])


@pytest.mark.parametrize("kind", ["no-traffic", "zero-location"])
@pytest.mark.posix
def test_a_live_network_is_examined_until_a_signal(shared, kind):
    port = free_port()
    command = [*OPFOR, "doctor", f"udp://127.0.0.1:{port}", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as doctor:
        assert "Listening" in next_note(doctor)
        if kind == "zero-location":
            with socket.socket(type=socket.SOCK_DGRAM) as sending:
                zeros = clean_exercise(shared)[0].put(">3d", 48, 0, 0, 0)
                sending.sendto(zeros.payload, ("127.0.0.1", port))
        doctor.terminate()
        assert [finding["kind"] for finding in json.load(doctor.stdout)["findings"]] == [kind]
    assert doctor.returncode == 1


@pytest.mark.posix
def test_opfors_own_battle_is_sound(tmp_path):
    url, capture = f"udp://127.255.255.255:{free_port()}", tmp_path / "battle.pcap"
    with subprocess.Popen([*OPFOR, "record", url, capture], stderr=subprocess.PIPE) as recorder:
        try:
            next_note(recorder)
            options = ["--force", "all", "--speed", 8, "--duration", 24, "--dis", url]
            injected = opfor_json("inject", "kite-15v15", *options)
        finally:
            recorder.terminate()
    assert len(read_arrays(capture).detonations) > 10
    # A run that falls behind its speed really is slower than its velocities say.
    excused = {"wrong-velocity"} if injected["overruns"] else set()
    assert {finding.kind for finding in examine_file(capture)} <= excused
