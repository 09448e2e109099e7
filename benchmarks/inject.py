"""`inject` in a large battle: python -m benchmarks.inject [--units N] [--seconds S] [--search]

Two processes play one force each over loopback, on a core each, and the first is measured. The
scenario is tiled until each side has N units. The sides start within range, and have so many hit
points that the battle does not thin out. A short heartbeat and wide thresholds hold traffic at
about two PDUs a second for each unit, however the controllers manoeuvre.

With --real-ground, platoons fill 22 km of mountains in four bands, and one force attacks the other.
Both follow `doctrine`, and send by the default thresholds.
"""

import argparse
import math
import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomlkit

from benchmarks.support import SHARED, report
from opfor.scenarios.load import load_scenario
from tests.support import free_port

FORCES = ("opposing", "friendly")
TYPES, PLATOON, REACH_M = (("t72", "bmp2"), ("m1a2", "m2a2")), 10, 11_000
SETTLING_S = 3  # simulated, and left out of the CPU share
MOST_UNITS = 30_000  # a side: a scenario holds twice this


@dataclass(frozen=True)
class Run:
    cpu_share: float
    peak_mb: float
    tick_p99_ms: float
    sent_per_s: float
    received_per_s: float
    firing_share: float
    remote: int

    @property
    def holds_the_rate(self):
        return self.tick_p99_ms < 100


def tiled(name, units, path):
    scenario = load_scenario(name)
    settings, document = scenario.settings, scenario.settings.model_dump(exclude_none=True)
    document["controller"] = str(scenario.controller_path("controller").absolute())
    for unit_type in document["unit_types"].values():
        unit_type.pop("like", None)
        unit_type["hit_points"] = 1e7
        unit_type.setdefault("weapon", False)
        if unit_type["weapon"]:
            unit_type["weapon"].pop("ammunition", None)
    groups = {force: [g for g in document["groups"] if g["force"] == force] for force in FORCES}
    per_tile = min(max(sum(g["count"] for g in side) for side in groups.values()), units)
    across = math.ceil(math.sqrt(units / per_tile))
    area = settings.map
    pitch_m = np.array([area.east_m[1] - area.east_m[0], area.north_m[1] - area.north_m[0]])
    weapons = (settings.unit_types[name].weapon for name in settings.types_in(FORCES[0]))
    gap_m = 0.6 * max(weapon.range_m for weapon in weapons if weapon)

    document["groups"] = []
    for force, side in groups.items():
        places_m = np.array([(group["east_m"], group["north_m"]) for group in side], float)
        places_m += pitch_m / 2 - places_m.mean(axis=0) + (0, gap_m * (FORCES.index(force) - 0.5))
        places_m = np.clip(places_m, 0, pitch_m)
        weights = np.cumsum([0, *(group["count"] for group in side)])
        for tile in range(math.ceil(units / per_tile)):
            counts = np.diff(weights * min(per_tile, units - tile * per_tile) // weights[-1])
            corner_m = pitch_m * divmod(tile, across)
            for group, count, place_m in zip(side, counts, places_m + corner_m, strict=True):
                if count:
                    moved = {"east_m": place_m[0], "north_m": place_m[1], "route_m": []}
                    document["groups"].append(group | moved | {"count": int(count)})
    east_m, north_m = (pitch_m * across).tolist()
    document["map"] = {"east_m": [0, east_m], "north_m": [0, north_m], "ground_m": area.ground_m}
    document["dis"] = {
        "heartbeat_s": 0.65,
        "position_threshold_m": 25,
        "orientation_threshold_deg": 90,
    }
    path.write_text(tomlkit.dumps(document))


def on_real_ground(units, path):
    platoons, groups = units // PLATOON, []
    rows = math.ceil(math.sqrt(platoons / 8))  # in each of a force's two bands
    across = math.ceil(platoons / (2 * rows))
    for side, (force, kinds) in enumerate(zip(FORCES, TYPES, strict=True)):
        for index in range(platoons):
            row, column = divmod(index, across)
            band = 2 * (row // rows) + side
            east_m = round(2 * REACH_M * (column + 0.5) / across - REACH_M)
            north_m = round(REACH_M / 2 * (band + (row % rows + 0.5) / rows) - REACH_M)
            place = {"east_m": east_m, "north_m": north_m, "heading_deg": 180 * side}
            route = {"route_m": [[east_m, north_m - REACH_M // 2]]} if side else {}
            formed = {"type": kinds[index % 2], "count": PLATOON, "spacing_m": 30}
            groups.append({"force": force} | place | formed | route)
    edges_m = [-REACH_M - 200, REACH_M + 200]
    document = {
        "format": 1,
        "preset": "modern",
        "controller": "doctrine",
        "opponent": "doctrine",
        "origin": {"latitude_deg": 37.445, "longitude_deg": -119.246},
        "map": {"east_m": edges_m, "north_m": edges_m},
        "terrain": {"elevation": str(SHARED / "terrain" / "sierra.tif")},
        "rules": {"step_s": 0.1},
        "unit_types": {name: {"hit_points": 1e7} for kinds in TYPES for name in kinds},
        "groups": groups,
        "orders": [{"group": "friendly", "order": "advance"}],
    }
    path.write_text(tomlkit.dumps(document))


def play(path, force, core, ports, seconds, bundle, ready):
    from opfor.bridge.exercise.combat import Gunnery
    from opfor.cgf.drivers.live.inject import inject

    os.sched_setaffinity(0, {core})
    samples, shooters, write_shots = [], set(), Gunnery.report

    def noting_shooters(gunnery, shots, now_s):
        shooters.update(shots.shooter.tolist())
        return write_shots(gunnery, shots, now_s)

    def sample(status):
        if status.simulated_s >= SETTLING_S and status.simulated_s < seconds:
            samples.append((time.process_time(), time.monotonic()))

    Gunnery.report = noting_shooters
    dis, listen = (f"udp://127.0.0.1:{port}" for port in ports)
    result = inject(
        path,
        force=force,
        dis=dis,
        listen=listen,
        duration_s=seconds,
        bundle=bundle,
        progress=sample,
        notify=lambda text: ready.wait() if text.startswith("Playing") else None,
    )
    cpu_s, wall_s = np.subtract(samples[-1], samples[0])
    units = result.own_alive + result.own_destroyed
    on_the_network_s = seconds + 1 + units / 5000
    reader = resource.getrusage(resource.RUSAGE_CHILDREN)  # where a process empties the socket
    return Run(
        cpu_share=cpu_s / wall_s + (reader.ru_utime + reader.ru_stime) / on_the_network_s,
        peak_mb=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        tick_p99_ms=result.tick_p99_ms,
        sent_per_s=result.pdus.sent / on_the_network_s,
        received_per_s=result.pdus.received / on_the_network_s,
        firing_share=len(shooters) / units,
        remote=result.remote_seen,
    )


def run(options, units, bundle):
    cores, ports = sorted(os.sched_getaffinity(0)), [free_port(), free_port()]
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        context.Manager() as manager,
        ProcessPoolExecutor(2, context, max_tasks_per_child=1) as pool,
    ):
        path, shared = (
            Path(folder) / "tiled.toml",
            (options.seconds, bundle, manager.Barrier(2, timeout=300)),
        )
        if options.real_ground:
            on_real_ground(units, path)
        else:
            tiled(options.scenario, units, path)
        measured = pool.submit(play, path, FORCES[0], cores[-1], ports, *shared)
        pool.submit(play, path, FORCES[1], cores[0], ports[::-1], *shared).result()
        return measured.result()


def largest(options, bundle):
    """By bisection, to within a tenth."""
    holds, fails, units = 0, None, MOST_UNITS
    while units > 1.05 * holds and units > 100:
        if run(options, units, bundle).holds_the_rate:
            holds = units
        else:
            fails = units
        units = (holds + (fails or holds)) // 2
    return holds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", default=Path(__file__).with_name("column.toml"))
    parser.add_argument("--units", type=int, default=10_000, help="on each side")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--search", action="store_true", help="also find the largest battle")
    parser.add_argument("--real-ground", action="store_true")
    options = parser.parse_args()
    units = options.units
    if options.real_ground:
        full = run(options, units, bundle=False)
        print(f"{units:,} own and {full.remote:,} remote, on real ground")
        report("PDUs a second", f"{full.sent_per_s:,.0f} out, {full.received_per_s:,.0f} in")
        report("units that fired", f"{full.firing_share:.0%}")
        report("share of one core", f"{full.cpu_share:.0%}", "100%", full.cpu_share < 1)
        report("peak memory", f"{full.peak_mb:.0f} MB", "1 GB", full.peak_mb < 1000)
        report("99th-percentile tick", f"{full.tick_p99_ms:.0f} ms", "100 ms", full.holds_the_rate)
        return
    for bundle in (True, False):
        small, full = run(options, units // 10, bundle), run(options, units, bundle)
        print(f"{units:,} own and {full.remote:,} remote, {'bundled' if bundle else 'unbundled'}")
        traffic = f"{full.sent_per_s:,.0f} out, {full.received_per_s:,.0f} in"
        busy = min(full.sent_per_s, full.received_per_s) >= 1.8 * units
        ratio = full.cpu_share / small.cpu_share
        report("PDUs a second", traffic, f"about {2 * units:,}", busy)
        report("units that fired", f"{full.firing_share:.0%}", "20%", full.firing_share >= 0.2)
        report("share of one core", f"{full.cpu_share:.0%}", "50%", full.cpu_share <= 0.5)
        report("peak memory", f"{full.peak_mb:.0f} MB", "500 MB", full.peak_mb < 500)
        report("99th-percentile tick", f"{full.tick_p99_ms:.0f} ms", "100 ms", full.holds_the_rate)
        report(f"cost against {units // 10:,} units", f"{ratio:.1f} times", "15", ratio <= 15)
        if options.search:
            report("largest side that holds the rate", f"{largest(options, bundle):,}")


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    main()
