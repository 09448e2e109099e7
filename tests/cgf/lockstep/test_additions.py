"""The protocol's additions: every tick is the offline one, and a federate is told what it lacks."""

import re
from pathlib import Path

import numpy as np
import pytest
import tomlkit

from opfor.bridge.dis.munitions import Effect
from opfor.bridge.lockstep.federation import Federation
from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.drivers.lockstep.lockstep_world import lockstep_world, offer_to
from opfor.cgf.drivers.lockstep.serve import scenario_responder
from opfor.cgf.skirmish.adapters.lockstep.layouts import layouts_with
from opfor.cgf.skirmish.adapters.lockstep.mirror import FederatedStepper
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.build.battlefield import Battlefield
from opfor.cgf.skirmish.state.rounds import GUESSED, Rounds
from opfor.cgf.skirmish.state.units import Bearing, Body, Condition, Gun
from opfor.cgf.skirmish.state.weapons import GUIDED, INDIRECT
from opfor.cgf.skirmish.weapons.damage import land_now
from opfor.errors import OpforError
from opfor.evolve.evaluation.evaluate import evaluate
from tests.federates import COMBINED_ARMS, EXAMPLES, DirectPeer, python_example

STATE = [name for part in (Body, Gun, Condition, Bearing) for name in part.names()]
OWNERS = {"sole": [None], "one force": ["opposing"], "two federates": ["friendly", "opposing"]}


def side_by_side(scenario, forces, asks=None, guests=0, battles=2):
    """The same battles offline and in a federation."""
    arena = open_arena(scenario)
    peers = [DirectPeer(scenario_responder([scenario], force, battles)) for force in forces]
    for peer in peers if asks is not None else ():
        peer.description = peer.description.model_copy(update={"additions": asks})
    for peer in peers:
        peer.join(offer_to(lockstep_world(arena), peers, guests))
    same = Battlefield(arena.scenario, guests // 2), arena.controller(), arena.opponent
    numbers = Battles.each(3, range(1, battles + 1))
    return Stepper(*same, numbers), FederatedStepper(Federation(peers), *same, numbers)


def require_the_same(offline, federated):
    is_alive = offline.units.health > 0
    assert (offline.units.health == federated.units.health).all()
    for name in STATE:
        ours, theirs = (getattr(each.units, name)[is_alive] for each in (offline, federated))
        assert (np.minimum(ours, 1e9) == np.minimum(theirs, 1e9)).all(), (name, offline.clocks.tick)
    assert (offline.world.clouds.values == federated.world.clouds.values).all()
    assert (offline.outcomes()["digest"] == federated.outcomes()["digest"]).all()


def without_riders(folder):
    """Riders stay opfor's, so only without them can a federate be the sole owner."""
    scenario = tomlkit.parse(COMBINED_ARMS.read_text())
    del scenario["groups"][1]["rides"]
    (path := folder / "on-foot.toml").write_text(tomlkit.dumps(scenario))
    return path


@pytest.mark.parametrize(
    ("owners", "asks"), [("sole", None), ("one force", ["weapons"]), ("two federates", None)]
)
def test_every_tick_is_the_offline_one(owners, asks, tmp_path):
    scenario = without_riders(tmp_path) if owners == "sole" else COMBINED_ARMS
    offline, federated = side_by_side(scenario, OWNERS[owners], asks)
    units, weapons, flights = offline.units, offline.world.weapons, set()
    riding = (units.carrier >= 0).sum()
    for _ in range(240):
        offline.run()
        federated.run()
        require_the_same(offline, federated)
        flights |= set(weapons.flight[offline.shots().weapon])
    assert {GUIDED, INDIRECT} < flights
    assert offline.clocks.clouds.all()
    assert (units.pinned_tick > 0).any()
    assert (units.is_immobile | units.is_disarmed).any()
    assert (units.carrier >= 0).sum() < riding or owners == "sole"


@pytest.mark.parametrize(("owners", "asks"), [("sole", ["weapons"]), ("two federates", None)])
def test_the_networks_rounds_do_the_same_to_a_federates_units(owners, asks, tmp_path):
    both = side_by_side(without_riders(tmp_path), OWNERS[owners], asks, 32, battles=1)
    offline, carrier = both[0], both[0].field.slots[0]
    for tick in range(120):
        for each in both if tick in (3, 40) else ():
            rounds, units = Rounds(2), each.units
            at = {name: getattr(units, name)[carrier] for name in ("east_m", "north_m", "up_m")}
            rounds.assign(slice(None), **at, from_east_m=9000, rating=GUESSED, quantity=1)
            rounds.assign(
                0,
                target=carrier,
                hit=1,
                damage=100 if tick == 3 else 5,
                effect=Effect.ARMOUR_PIERCING,
            )
            rounds.assign(1, target=-1, smoke_radius_m=60, east_m=-600)
            land_now(each.world, rounds, np.zeros(2, np.bool_))
        for each in both:
            each.run()
        require_the_same(*both)
        if tick == 3:
            assert offline.units.is_immobile[carrier]
            assert offline.clocks.clouds[0] == 1


def test_a_round_that_the_network_saw_fired_cannot_vanish():
    _, federated = side_by_side(COMBINED_ARMS, ["opposing"], guests=32, battles=1)
    served = federated._federation.peers[0]._responder._simulator._battles
    for _ in range(40):  # the mortars' bombs are then in the air
        federated.run()
    served.clocks.rounds[0] = 0
    with pytest.raises(OpforError, match="must list each shot in every tick"):
        federated.run()


def test_a_handicap_reaches_the_owner():
    offline, federated = side_by_side("kite-15v15", [None])
    for each in offline, federated:
        each.units.aim[:] = 0.5
        for _ in range(500):
            each.run()
    require_the_same(offline, federated)
    assert (offline.units.health < offline.units.hit_points)[offline.units.number > 0].any()


def test_a_federate_is_told_what_it_lacks(tmp_path):
    with python_example(tmp_path) as plain:
        with pytest.raises(OpforError, match=r'lacks .*"weapons".* the bmp2 in combined_arms has'):
            evaluate(COMBINED_ARMS, federates=plain.url)
        limited = EXAMPLES.parent / "scenarios/template.toml"  # plain, but not the papers' sensing
        assert evaluate(limited, "chase", battles=1, federates=plain.url).score > 0


def test_the_manual_names_every_column():
    manual = Path(EXAMPLES.parent, "docs/reference/lockstep-protocol.md").read_text()
    layouts = layouts_with(lockstep_world(open_arena(COMBINED_ARMS)).additions)
    columns = {re.sub(r"_\d$", "_N", name) for each in layouts.values() for name in each.columns}
    assert {name for name in columns if f"`{name}`" not in manual} == set()
