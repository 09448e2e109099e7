"""Whether two injects with one force each, on a virtual clock, score as the offline battle does.

python -m benchmarks.two_members [--seeds 200]

Each seed's first battle is played, which has no variation. A datagram takes one tick.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from opfor.bridge.datagrams import Datagrams
from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.drivers.live.inject import membership_for
from opfor.cgf.drivers.live.notices import Notices
from opfor.cgf.drivers.live.player import Player, PlayOptions
from opfor.cgf.skirmish.adapters.live.battle import LiveSkirmish
from opfor.evolve.evaluation.intervals import mean_share
from opfor.scenarios.load import load_scenario

SCENARIO = """
format = 1
preset = "modern"
controller = "chase"
opponent = "chase"
map = { east_m = [-3000, 3000], north_m = [-3000, 3000] }
rules = { step_s = 0.2, duration_s = 40 }
groups = [
  { force = "opposing", type = "t72", count = 3, east_m = 0, north_m = 0 },
  { force = "opposing", type = "bmp2", count = 2, east_m = 900, north_m = 300 },
  { force = "friendly", type = "m1a2", count = 2, east_m = 0, north_m = 1500, heading_deg = 180 },
  { force = "friendly", type = "m2a2", east_m = -400, north_m = 1700, heading_deg = 180 },
]
"""
SPEED = 2  # so that a step takes one turn


def member(scenario, force, seed):
    membership = membership_for(scenario.settings.dis, force)
    world = LiveSkirmish(scenario, None, force, membership, seed=seed, hold_fire=False)
    return Player(
        world, membership, PlayOptions(SPEED, until_decided=True), Notices(lambda _: None)
    )


def live_score(scenario, seed):
    """As the opposing member reports it, knowing of its enemies only what DIS shows."""
    members = [member(scenario, force, seed) for force in ("opposing", "friendly")]
    said, now_s = [Datagrams.from_payloads([])] * 2, 0.0
    while not members[0].finished:
        said = [each.turn(said[n - 1], now_s, 0.1) for n, each in enumerate(members)]
        now_s += 0.1
    return members[0].world.outcome().score


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.two_members", description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = range(parser.parse_args().seeds)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "meeting.toml")
        path.write_text(SCENARIO)
        scenario, arena = load_scenario(path), open_arena(path)
        battles = (arena.play(arena.controller(), Battles.each(seed, [0])) for seed in seeds)
        offline = mean_share(np.array([each[0]["score"] for each in battles]))
        print(f"offline  {offline.value:.3f} ({offline.low:.3f} to {offline.high:.3f})", flush=True)
        live = mean_share(np.array([live_score(scenario, seed) for seed in seeds]))
    verdict = "within" if offline.low <= live.value <= offline.high else "OUTSIDE"
    print(f"live     {live.value:.3f} ({live.low:.3f} to {live.high:.3f}): {verdict} that interval")


if __name__ == "__main__":
    main()
