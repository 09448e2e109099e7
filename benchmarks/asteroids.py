"""Asteroids frames a CPU-second through `opfor evaluate`, against Kessler compiled by mypyc.

For each of Kessler's cases, a game is found that has at least its mean number of rocks. Kessler's
ship follows a constant control, while ours runs a controller.
"""

import argparse
import math
import tempfile
from pathlib import Path

from benchmarks.support import OPFOR, Measured, measure, one_core, peer, report

TARGET = 50
CONTROLLERS = ("fsm", "little")
PROBE_GAMES = 40

# Rocks added each wave and the time limit, from the emptiest field to the fullest.
GAMES = [(2, duration_s) for duration_s in (150, 200, 250, 300, 400, 500, 600, 700, 800, 1000)]
GAMES += [(added, 1000) for added in range(4, 41, 2)]


def evaluate(scenario: Path, controller: str, games: int) -> Measured:
    options = ["--controller", controller, "--battles", games, "--jobs", 1, "--json"]
    return measure(*one_core(), *OPFOR, "evaluate", scenario, *options)


def mean_rocks(run: Measured) -> float:
    return (
        run.json["live_unit_ticks"] / run.json["ticks"] - 1
    )  # less the ship, so a little low while it respawns


def match(scenario: Path, controller: str, rocks: float) -> Measured:
    """Write the first scenario with this many rocks. Returns a short run of it."""
    for added, duration_s in GAMES:
        scenario.write_text(
            f'format = 1\nworld = "asteroids"\nduration_s = {duration_s}\n'
            f"[rocks]\nadded_each_wave = {added}\n"
        )
        if mean_rocks(probe := evaluate(scenario, controller, PROBE_GAMES)) >= rocks:
            return probe
    raise SystemExit(f"{controller} never faces {rocks} rocks")


def compare(scenario: Path, controller: str, case: dict, frames: float) -> None:
    probe = match(scenario, controller, case["mean_rocks"])
    games = PROBE_GAMES * (1 + math.ceil(frames / probe.json["ticks"]))
    start_up, full = (evaluate(scenario, controller, count) for count in (1, games))
    rate = (full.json["ticks"] - start_up.json["ticks"]) / (full.cpu_s - start_up.cpu_s)
    ratio = rate / case["rate"]
    report(
        f"  {controller}, {mean_rocks(full):.1f} rocks",
        f"{rate:,.0f} frames/CPU-s, {ratio:.1f} times",
        f"{TARGET} times",
        ratio >= TARGET,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=float, default=1e8, help="to play in each timed run")
    frames = parser.parse_args().frames
    with tempfile.TemporaryDirectory() as folder:
        for case in peer("kessler-compiled"):
            report(
                f"kessler-compiled, {case['mean_rocks']} rocks", f"{case['rate']:,} frames/CPU-s"
            )
            for controller in CONTROLLERS:
                compare(Path(folder, "asteroids.toml"), controller, case, frames)


if __name__ == "__main__":
    main()
