"""The eight missions against SMAX on one core, with `doctrine` on both sides and a step of 0.1 s.

python -m benchmarks.real_ground

The second rate counts only the ticks from first contact to the last shot. Battles are cut off at
each of those two ticks, and the difference is timed.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.support import SHARED, peer, report
from benchmarks.tactics import MISSIONS
from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.skirmish.adapters.stepper import Stepper

BATTLES, CUT_BATTLES, REPEATS, ROUNDS, TIMES_SMAX = 40, 4, 4, 3, 14


def timed(arena, numbers):
    """Live unit-ticks, and the least CPU seconds that they took."""
    doctrine, times_s = arena.controller("doctrine"), []
    for _ in range(ROUNDS):
        began_s = time.process_time()
        outcomes = arena.play(doctrine, Battles.each(1, numbers))
        times_s.append(time.process_time() - began_s)
    return np.array([outcomes["live_unit_ticks"].sum(), min(times_s)])


def contact_and_last_shot(arena, number):
    battle = Stepper(
        arena.field, arena.controller("doctrine"), arena.opponent, Battles.each(1, [number])
    )
    contact = None
    while not battle.decided()[0]:
        battle.run()
        if contact is None and battle.units.known_health.any():
            contact = battle.clocks.tick[0]
    return contact, battle.units.fired_tick.max() + 1


def in_the_fight(arena):
    rules, total = arena.field.rules, np.zeros(2)
    whole = rules.last_tick[0]
    for number in range(1, CUT_BATTLES + 1):
        for sign, tick in zip((-1, 1), contact_and_last_shot(arena, number), strict=True):
            rules.last_tick[0] = tick
            total += sign * timed(arena, [number] * REPEATS)
        rules.last_tick[0] = whole
    return total


def main():
    smax = next(row["live_unit_ticks"] for row in peer("smax") if row["case"] == "8v50")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    totals = np.zeros((2, 2))
    with tempfile.TemporaryDirectory() as folder:
        for name, path in MISSIONS.items():
            text = path.read_text().replace("../../../shared", SHARED.as_posix())
            (copy := Path(folder, path.name)).write_text(
                text.replace("step_s = 0.25", "step_s = 0.1")
            )
            arena = open_arena(copy)
            costs = np.array([timed(arena, range(BATTLES)), in_the_fight(arena)])
            report(name, "{:.1f} M, and {:.1f} M in the fight".format(*np.divide(*costs.T) / 1e6))
            totals += costs
    for what, rate in zip(("whole battles", "in the fight"), np.divide(*totals.T), strict=True):
        measured = f"{rate / 1e6:.1f} M, {rate / smax:.1f} x SMAX's {smax / 1e6:.2f} M"
        report(f"live unit-ticks a CPU-second, {what}", measured, "14 x", rate >= TIMES_SMAX * smax)


if __name__ == "__main__":
    main()
