"""Whole battles with no socket and no clock."""

import numpy as np
import pytest

from opfor.bridge.datagrams import Datagrams
from opfor.bridge.dis.decode import decode
from opfor.bridge.dis.layouts import PduType
from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.live.inject import membership_for
from opfor.cgf.live.notices import Notices
from opfor.cgf.live.player import Plan, Player
from opfor.cgf.live.skirmish.battle import LiveSkirmish
from opfor.scenarios.load import load_scenario
from opfor.scenarios.schema.dis import Munition, munition_for

NOTHING = Datagrams.from_payloads([])


def player(path, force, **plan):
    scenario = load_scenario(path)
    membership = membership_for(scenario.settings.dis, force)
    world = LiveSkirmish(scenario, None, force, membership, seed=0, hold_fire=False)
    return Player(world, membership, Plan(**plan), Notices(print))


def turns(players, now_s=3590.0):
    """Each hears what the one before it said on the last turn."""
    said = [NOTHING] * len(players)
    while not all(each.finished for each in players):
        span_s = players[0].period_s
        said = [each.turn(said[n - 1], now_s, span_s) for n, each in enumerate(players)]
        now_s += span_s
        yield now_s, said


def test_a_battle_large_enough_for_the_grid_is_the_offline_one(duel):
    path = duel(reds=400, blues=300, more="[rules]\nduration_s = 2")
    live, arena = player(path, "all", until_decided=True), open_arena(path)
    list(turns([live]))
    offline = arena.play(arena.controller(), Battles.each(0, [0]))[0]
    assert offline["damage_dealt"] > 0
    assert live.world.outcome().digest == f"{offline['digest']:016x}"


def test_two_sides_see_the_same_score_even_after_one_has_left(duel):
    path = duel(reds=3, blues=8)
    red, blue = (player(path, force, until_decided=True) for force in ("opposing", "friendly"))
    *_, (now_s, _) = turns([red, blue])
    red.turn(blue.leave(now_s), now_s, 0.1)
    assert (red.world.outcome().won, blue.world.outcome().won) == (False, True)
    assert red.world.outcome().score == pytest.approx(1 - blue.world.outcome().score, abs=0.1)


def test_nobody_heard_is_no_win_and_no_end(duel):
    red = player(duel(more="[rules]\nduration_s = 3"), "opposing", until_decided=True)
    list(turns([red]))
    assert (red.ticks, red.world.outcome().won) == (30, False)


def test_a_very_slow_battle_keeps_its_heartbeat(duel):
    slow = player(duel(gap_m=3000), "all", speed=0.01, duration_s=0.2)
    times_s = [
        now_s
        for now_s, (said,) in turns([slow])
        if 1 in decode(said).records(PduType.ENTITY_STATE)["entity_id"][:, 2]
    ]
    assert slow.ticks == 2
    assert times_s[-1] - times_s[0] > 15
    assert np.diff(times_s).max() <= 5.001


def test_what_a_round_does(duel):
    gun = load_scenario(duel()).settings.unit_types["t72"].weapon.model_copy(update={"damage": 7})
    shell, bullet = (2, 2, 222, 2, 11, 0, 0), (2, 8, 225, 2, 1, 0, 0)
    table = [Munition(matches="2.*", damage=1), Munition(matches="2.2.222", damage=2)]
    cases = (
        (shell, table, gun),
        (bullet, table, gun),
        (shell, [], gun),
        (bullet, [], gun),
        (shell, [], None),
    )
    assert [munition_for(*case).damage for case in cases] == [2, 1, 7, 10, 50]
