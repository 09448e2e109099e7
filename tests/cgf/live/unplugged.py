"""A live battle that a test turns by hand."""

from opfor.bridge.datagrams import Datagrams
from opfor.cgf.drivers.live.checkpoints.keeper import Keeper
from opfor.cgf.drivers.live.inject import membership_for
from opfor.cgf.drivers.live.notices import Notices
from opfor.cgf.drivers.live.orders.messages import Request
from opfor.cgf.drivers.live.player import Player, PlayOptions
from opfor.cgf.skirmish.adapters.live.battle import LiveSkirmish
from opfor.scenarios.load import load_scenario

VALLEY = "valley-reserve"


class Run:
    """An inject with no sockets and no wall clock."""

    def __init__(self, scenario=VALLEY, controller=None, force="all", room=16, autosave_s=0):
        loaded, self.told = load_scenario(scenario), []
        settings = loaded.settings.dis.model_copy(update={"max_remote_entities": room})
        membership = membership_for(settings, force)
        self.world = LiveSkirmish(loaded, controller, force, membership, seed=0, hold_fire=False)
        self.player = Player(self.world, membership, PlayOptions(), Notices(self.told.append))
        self.keeper, self.now_s = Keeper(self.player, loaded.name, force, autosave_s), 1.7e9

    @property
    def tables(self):
        return self.world.order_handler._battle.world

    def in_air(self):
        tables = self.tables
        lands = tables.rounds.lands_tick[: tables.clocks.rounds[0]]
        return int((lands > tables.clocks.tick[0] + 2).sum())

    def turn(self):
        self.now_s += 0.1
        self.keeper.attend()
        return self.player.turn(Datagrams.from_payloads([]), self.now_s, 0.1)

    def until(self, condition):
        for _ in range(9000):
            if condition():
                return
            self.turn()
        raise AssertionError("it never happened")

    def digest_at(self, tick):
        while self.player.ticks < tick:
            self.turn()
        return self.world.outcome()

    def order(self, verb, *group, **details):
        request, handler = (
            Request(order=verb, group=list(group), **details),
            self.world.order_handler,
        )
        entry = handler.give(request, handler.prepare(request), "command")
        assert not entry.refused, entry.text

    def save(self, path):
        self.keeper.save(Request(order="save", file=str(path)), "command", lambda job: job())
        return path

    def restore(self, path):
        self.keeper.go_back(Request(order="restore", file=str(path)), "command", lambda job: job())
        return self
