"""Members of an exercise on a virtual clock, with no socket."""

from opfor.bridge.datagrams import Datagrams
from opfor.cgf.drivers.live.inject import membership_for
from opfor.cgf.drivers.live.notices import Notices
from opfor.cgf.drivers.live.player import Player, PlayOptions
from opfor.cgf.skirmish.adapters.live.battle import LiveSkirmish
from opfor.scenarios.load import load_scenario
from tests.bridge.packets import Packet

NOTHING = Datagrams.from_payloads([])
FORCES = "opposing", "friendly"


def player(path, force, seed=0, hold_fire=False, **options):
    scenario = load_scenario(path)
    membership = membership_for(scenario.settings.dis, force)
    world = LiveSkirmish(scenario, None, force, membership, seed=seed, hold_fire=hold_fire)
    return Player(world, membership, PlayOptions(**options), Notices(print))


def turns(players, now_s=3590.0):
    """Each hears what the one before it said on the last turn."""
    said = [NOTHING] * len(players)
    while not all(each.finished for each in players):
        span_s = players[0].period_s
        said = [each.turn(said[n - 1], now_s, span_s) for n, each in enumerate(players)]
        now_s += span_s
        yield now_s, said


def captured(players):
    """All that they send, until they have left."""
    spoken = [each for _, said in turns(players, 1_800_000_000.0) for each in said]
    end_s = max(each.time_s.max(initial=0) for each in spoken) + 0.1
    spoken += [each.leave(end_s) for each in players]
    return [
        Packet(time_s, bytearray(payload))
        for each in spoken
        for time_s, payload in zip(each.time_s.tolist(), each.payloads(), strict=True)
    ]


class Beside:
    """A member that is sent what a test makes up. It keeps what it said in `packets`."""

    def __init__(self, path, force="opposing", **options):
        self.player, self.now_s, self.packets = player(path, force, **options), 3590.0, []
        self.world = self.player.world

    def run(self, seconds, heard=()):
        """`heard` comes first. Returns what it sent meanwhile."""
        before = len(self.packets)
        for _ in range(max(round(seconds / 0.1), 1)):
            said = self.player.turn(Datagrams.from_payloads(heard, self.now_s), self.now_s, 0.1)
            self.packets += [Packet(self.now_s, bytearray(each)) for each in said.payloads()]
            self.now_s, heard = self.now_s + 0.1, ()
        return self.packets[before:]
