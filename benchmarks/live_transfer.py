"""Whether what is learned from a recording holds up live, against the simulator that was recorded.

python -m benchmarks.live_transfer [OPPONENT...] [--fights 200] [--virtual-clock] [--out DIR]

For each setting of examples/blue_force.py, it records a fight on real ground and evolves on the
recording. With variation off, it then fights again, live and offline. With --out, a second run
reuses the recording and the search.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import tomlkit

import opfor
from benchmarks.support import EXAMPLES, OPFOR, SHARED, report
from benchmarks.virtual_fight import virtual_fight
from opfor.evolve.evaluation.intervals import mean_of
from tests.support import free_port, next_note

BLUE_FORCE = [sys.executable, EXAMPLES / "blue_force.py"]
MONDAY = EXAMPLES / "monday.toml"
# A valley near Zion that tanks can cross anywhere. About half of the long views are blocked.
GROUND, LATITUDE, LONGITUDE = SHARED / "terrain/zion-srtm.tif", 37.179, -113.1751
START = ["--terrain", GROUND, "--at", LATITUDE, LONGITUDE, "--heading", 0]
# Against four tanks of 16 m/s and 2,800 m.
OPPONENTS = {
    "many": [*START, "--tanks", 12, "--speed", 13, "--range", 2500],
    "faster": [*START, "--tanks", 6, "--speed", 18, "--range", 2500],
    "matched": [*START, "--tanks", 4, "--speed", 13, "--range", 2800],
    "outranging": [*START, "--tanks", 3, "--speed", 13, "--range", 3000],
}
NO_VARIATION = {"position_m": 0, "heading_deg": 0, "unit_values": 0, "opponent": 0}
# Or a won fight would wait a minute for enemies yet to speak, and each would make room for a crowd.
SMALL_EXERCISE = {"timeout_s": 10, "max_remote_entities": 64}
OFFLINE_BATTLES, WIDEST_GAP, LEAST_LEAD = 1000, 0.1, 0.15
LATEST_S = 2.0  # a fight is void if either side falls this many simulated seconds behind


@contextmanager
def running(*command):
    """From when it first speaks. Its JSON is then put in the dictionary that this yields."""
    pipes, printed = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}, {}
    with subprocess.Popen([str(word) for word in command], **pipes) as process:
        try:
            next_note(process)
            yield printed
        finally:
            process.send_signal(signal.SIGTERM)
            stdout, stderr = process.communicate()
    if process.returncode:
        sys.exit(stderr)
    printed.update(json.loads(stdout))


def private_url():
    return f"udp://127.255.255.255:{free_port()}"


def fight(options, scenario, controller, url, seed=0, speed=1):
    """Returns opfor's result, and the furthest that either program fell behind the clock."""
    blue = [*BLUE_FORCE, *options, "--seed", seed, "--time-scale", speed]
    clocks = []
    with running(*blue, "--dis", url) as theirs:
        ours = opfor.inject(
            scenario,
            controller=controller,
            dis=url,
            seed=seed,
            speed=speed,
            until_decided=True,
            progress=lambda status: clocks.append((status.simulated_s, time.monotonic() * speed)),
        )
    lags_s = [due_s - at_s for at_s, due_s in clocks if 0 < at_s < ours.simulated_s]
    assert sorted(ours.destroyed) == theirs["destroyed"], "the two disagree on who was lost"
    return ours, max(theirs["longest_tick_s"], float(np.ptp(lags_s)))


def sound_fight(options, scenario, controller, speed, seed):
    """A void fight is played again at half the speed."""
    while speed >= 1:
        result, late_s = fight(options, scenario, controller, private_url(), seed, speed)
        said = f"seed {seed}, speed {speed:g}: {result.score:.3f}, {late_s:.1f} s late"
        print(f"{controller}, {said}", file=sys.stderr)
        if late_s < LATEST_S:
            return result, speed
        speed /= 2
    sys.exit("This machine cannot keep up in real time.")


def unhurried_fight(options, scenario, controller, speed, seed):
    return virtual_fight(options, scenario, controller, seed), speed


def rewritten(scenario, path, **tables):
    document = tomlkit.parse(scenario.read_text()).unwrap()
    for name, values in tables.items():
        document[name] = document.get(name, {}) | values if isinstance(values, dict) else values
    path.write_text(tomlkit.dumps(document))
    return path


def record(options, capture, asked):
    (ours,) = tomlkit.parse(MONDAY.read_text()).unwrap()["groups"]
    scenario = rewritten(
        MONDAY,
        capture.with_suffix(".toml"),
        origin={"latitude_deg": LATITUDE, "longitude_deg": LONGITUDE},
        terrain={"elevation": str(GROUND)},
        groups=[ours | {"east_m": 0, "north_m": ours["east_m"], "heading_deg": 180}],
        dis=SMALL_EXERCISE,
    )
    if asked.virtual_clock:
        with capture.open("wb", buffering=0) as file:
            virtual_fight(options, scenario, None, 0, record_to=file)
        return
    url = private_url()
    with running(*OPFOR, "record", url, capture, "--json"):
        _, late_s = fight(options, scenario, None, url)
    report("the recorded fight", f"{late_s:.1f} s late at most", "in time", late_s < LATEST_S)


def live_scores(name, options, scenario, controller, asked):
    one_fight = unhurried_fight if asked.virtual_clock else sound_fight
    fights, play = asked.fights, partial(one_fight, options, scenario, controller, asked.speed)
    with ProcessPoolExecutor(asked.at_once) as pool:
        results, speeds = zip(*pool.map(play, range(fights)), strict=True)
    void = sum(speed < asked.speed for speed in speeds)
    scores = np.array([result.score for result in results])
    live = mean_of(scores)
    offline = opfor.evaluate(scenario, controller, battles=OFFLINE_BATTLES, seed=1)
    report(
        name,
        f"live {live.value:.3f} ({live.low:.3f} to {live.high:.3f}), "
        f"wins {sum(result.won for result in results)} of {fights}, {void} played again; "
        f"offline {offline.score:.3f}, wins {offline.win_rate:.0%}; "
        f"gap {live.value - offline.score:+.3f}",
        f"within {WIDEST_GAP}",
        abs(live.value - offline.score) <= WIDEST_GAP,
    )
    return scores


def check(options, folder, asked):
    folder.mkdir(parents=True, exist_ok=True)
    capture, scenario = folder / "monday.pcap", folder / "battle.toml"
    if not capture.exists():
        record(options, capture, asked)
    opfor.scenarios_from_capture(capture, scenario, terrain=GROUND, overwrite=True)
    best = opfor.evolve_controller(scenario, folder / "run", budget=asked.budget).controller
    scenario = rewritten(
        scenario, folder / "unvaried.toml", variation=NO_VARIATION, dis=SMALL_EXERCISE
    )
    evolved = live_scores("evolved on the recording", options, scenario, best, asked)
    for rival in asked.rivals:
        lead = mean_of(evolved - live_scores(rival, options, scenario, rival, asked))
        measured = f"{lead.value:.3f} ({lead.low:.3f} to {lead.high:.3f})"
        report(f"live lead over {rival}", measured, LEAST_LEAD, lead.value >= LEAST_LEAD)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opponents", nargs="*", help=f"of {', '.join(OPPONENTS)}")
    parser.add_argument("--fights", type=int, default=200, help="for each controller")
    parser.add_argument("--speed", type=float, default=10)
    parser.add_argument("--at-once", type=int, default=2, help="fights, each on its own port")
    parser.add_argument("--virtual-clock", action="store_true", help="for a busy machine: no UDP")
    parser.add_argument("--budget", type=int, help="for the search, in place of its default")
    parser.add_argument("--rivals", nargs="*", default=["doctrine"], help="controllers to compare")
    parser.add_argument("--out", type=Path, help="a folder in which to keep everything")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in asked.opponents or OPPONENTS:
            print(f"\n## {name}")
            check(OPPONENTS[name], (asked.out or Path(temporary)) / name, asked)


if __name__ == "__main__":
    main()
