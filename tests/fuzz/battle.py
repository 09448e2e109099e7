"""An inject with no sockets and no wall clock, for orders and checkpoints to be tried on."""

import functools

from opfor.bridge.datagrams import Datagrams
from opfor.cgf.drivers.live.checkpoints.keeper import Keeper
from opfor.cgf.drivers.live.inject import membership_for
from opfor.cgf.drivers.live.notices import Notices
from opfor.cgf.drivers.live.player import Player, PlayOptions
from opfor.cgf.skirmish.adapters.live.battle import LiveSkirmish
from opfor.scenarios.load import load_scenario


class Battle:
    def __init__(self):
        scenario = load_scenario("valley-reserve")
        settings = scenario.settings.dis.model_copy(update={"max_remote_entities": 16})
        membership = membership_for(settings, "all")
        self.world = LiveSkirmish(scenario, None, "all", membership, seed=0, hold_fire=False)
        self._player = Player(self.world, membership, PlayOptions(), Notices(lambda _: None))
        self.keeper, self._now_s = Keeper(self._player, scenario.name, "all", 0), 1.7e9
        self.turn()
        self.start = self.world.save()

    def turn(self):
        self._now_s += 0.1
        self._player.turn(Datagrams.from_payloads([]), self._now_s, 0.1)


_only_battle = functools.cache(Battle)


def fresh_battle():
    battle = _only_battle()
    battle.world.restore(battle.start)
    return battle
