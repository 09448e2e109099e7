import numpy as np
import pytest

from opfor.cgf.arena import Battles, open_arena


@pytest.mark.parametrize(
    "name", ["armoured-ambush", "helicopter-raid", "drone-swarm", "convoy-attack"]
)
def test_the_bundled_controller_beats_chase_by_fighting(name):
    arena, battles = open_arena(name), Battles.each(7, range(8))
    own = arena.controller()
    evolved, chase = (arena.play(each, battles) for each in (own, arena.controller("chase")))
    assert own.made["command"].startswith(f"opfor evolve {name} ")
    assert np.mean(evolved["score"] - chase["score"]) > 0.15
    assert evolved["damage_dealt"].mean() > max(chase["damage_dealt"].mean(), 0.7)
