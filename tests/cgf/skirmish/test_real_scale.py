import numpy as np
import pytest

from opfor.cgf.arena import Battles, open_arena
from tests.manual import ROOT


@pytest.mark.parametrize(
    "name", ["armoured-ambush", "helicopter-raid", "drone-swarm", "convoy-attack"]
)
def test_the_bundled_controller_beats_chase_and_doctrine_by_fighting(name):
    arena, battles = open_arena(name), Battles.each(7, range(24))
    own = arena.controller()
    assert own.made["command"].startswith(f"opfor evolve {name} ")
    assert (own.design.kind, arena.scenario.settings.opponent) == ("tactics", "doctrine")
    players = own, *map(arena.controller, ("chase", "doctrine"))
    evolved, chase, doctrine = (arena.play(each, battles) for each in players)
    assert np.mean(evolved["score"] - chase["score"]) > 0.15
    assert evolved["score"].mean() > doctrine["score"].mean()
    dealt = evolved["damage_dealt"].mean()
    assert dealt > chase["damage_dealt"].mean()
    assert dealt > 0.7


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples/objectives").glob("*.toml")), ids=lambda path: path.stem
)
def test_an_example_of_an_objective_is_a_fight_with_something_to_learn(path):
    arena = open_arena(path)
    played = arena.play(arena.controller(), Battles.each(7, range(8)))
    assert arena.require_freedom() == []
    assert min(played["damage_dealt"].mean(), played["damage_taken"].mean()) > 0.05
    assert 0 < played["score"].mean() < 0.85
