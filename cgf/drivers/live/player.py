"""A world as a member of an exercise. Datagrams and the time go in, and datagrams come out."""

import math
import weakref
from dataclasses import dataclass

from opfor.bridge.datagrams import Datagrams
from opfor.bridge.dis.layouts import PduType
from opfor.bridge.exercise.combat import Shots
from opfor.bridge.exercise.management import Request
from opfor.bridge.exercise.member import Member
from opfor.bridge.exercise.membership import Membership
from opfor.cgf.drivers.live.live_world import LiveWorld
from opfor.cgf.drivers.live.notices import Notices
from opfor.errors import OpforError

SLOWEST, FASTEST = 0.001, 10_000
LONGEST_TURN_S = 0.1  # however slow the world, the network is served this often
SETTLE_S = 1.0  # after the last tick, for rounds and damage reports that are still on their way


@dataclass(frozen=True)
class PlayOptions:
    """How a run goes and when it ends."""

    speed: float = 1.0  # simulated seconds a second
    duration_s: float | None = None  # simulated
    until_decided: bool = False
    wait_for_start: bool = False

    def __post_init__(self) -> None:
        if not SLOWEST <= self.speed <= FASTEST:
            raise OpforError(f"--speed {self.speed:g} must be from {SLOWEST:g} to {FASTEST:,}.")
        if self.duration_s is not None and not self.duration_s >= 0:
            raise OpforError(f"--duration {self.duration_s:g} must be 0 or more seconds.")


class Player:
    """Call `listen` before sending anything, then `turn` every `period_s`, and last `leave`."""

    def __init__(
        self, world: LiveWorld, membership: Membership, options: PlayOptions, notices: Notices
    ) -> None:
        self.world, self.options, self.notices = world, options, notices
        self.member = Member(membership, world.frame, world.roster)
        self.ticks = 0
        self.frozen, self._quiet = options.wait_for_start, False
        self.ending = ""  # why the world has stopped for good: "duration", "decided", "terminated"
        self.finished = False
        self._leave_at_s = math.inf
        self._turns_per_tick = math.ceil(world.tick_s / options.speed / LONGEST_TURN_S - 1e-6)
        self._turn_of_tick = 0
        self._tick_motion = self._motion = world.stand()
        if order_handler := world.order_handler:
            order_handler.tell = lambda entry: notices.tell(str(entry))
            player = weakref.ref(self)  # a cycle would keep the battle's tables after it ends
            order_handler.is_frozen = lambda: (me := player()) is not None and me.frozen

    @property
    def running(self) -> bool:
        return self.member.publisher.introduced and not self.frozen and not self.ending

    @property
    def period_s(self) -> float:
        tick_s = self.world.tick_s / self.options.speed
        return tick_s / self._turns_per_tick if self.running else LONGEST_TURN_S

    def listen(self, heard: Datagrams, now_s: float) -> None:
        """Learn who is there. Refuses to go on if our identifiers are in use."""
        self.member.hear(heard, now_s)
        if self.member.clash:
            raise OpforError(
                f"{self.member.clash}. Stop it, or choose another --site or --application."
            )

    def turn(self, heard: Datagrams, now_s: float, span_s: float) -> Datagrams:
        """What to send for the `span_s` that begin now. Requests take effect from the next turn."""
        impacts = self.member.hear(heard, now_s)
        if self.frozen:
            self.member.remote.pause(now_s)
        else:
            self.world.assess(impacts)
        shots = None
        if self.running:
            shots = self._advance(now_s, span_s)
        else:
            self._stand(now_s, span_s)
        spoken = self.member.speak(self._motion, shots, now_s, span_s, self._quiet)
        while self.member.management.news:
            self.notices.event(self.member.management.news.popleft(), now_s)
        for request in self.member.management.due(now_s):
            self._obey(request, now_s)
        self._check_for_the_end(now_s)
        return spoken

    def go_to(self, ticks: int) -> None:
        """Call when the world has been put back as it was after so many."""
        self.ticks, self._turn_of_tick = ticks, 0
        self._tick_motion = self._motion = self.world.stand()

    def leave(self, now_s: float) -> Datagrams:
        return self.member.leave(self._motion, now_s)

    def _advance(self, now_s: float, span_s: float) -> Shots | None:
        shots = None
        if self._turn_of_tick == 0:
            self.world.observe(self.member.remote, now_s, span_s * self._turns_per_tick)
            self._tick_motion, shots = self.world.step()
            self.ticks += 1
        self._motion = self._tick_motion.part(self._turn_of_tick, self._turns_per_tick)
        self._turn_of_tick = (self._turn_of_tick + 1) % self._turns_per_tick
        return shots

    def _stand(self, now_s: float, span_s: float) -> None:
        self.world.observe(self.member.remote, now_s, span_s)
        still = self.world.stand()
        self._motion = still.frozen() if self.frozen else still
        self._turn_of_tick = 0

    def _obey(self, request: Request, now_s: float) -> None:
        if request.kind in (PduType.CREATE_ENTITY, PduType.REMOVE_ENTITY):
            create = request.kind == PduType.CREATE_ENTITY
            self.world.set_present(request.rows, create)
            numbers = self.world.roster.number[request.rows]
            whom = f"Entity {numbers[0]}" if len(numbers) == 1 else "Every entity"
            done = f"{whom} {'created' if create else 'removed'}"
        elif request.final:
            self.frozen = True
            self._end("terminated", now_s)
            self.notices.tell(f"The exercise was ended by {request.origin}.")
            return
        else:
            self.frozen, self._quiet = request.kind == PduType.STOP_FREEZE, request.quiet
            done = "Frozen" if self.frozen else "Started"
            if request.reset:
                self.member.remote.begin_again(now_s)
                self.world.reset()
                done = "Reset and frozen"
            done += ", without heartbeats," if request.quiet else ""
        self.notices.event(f"{done} by {request.origin}.", now_s)

    def _check_for_the_end(self, now_s: float) -> None:
        if self.running and self._turn_of_tick == 0:
            duration_s = math.inf if self.options.duration_s is None else self.options.duration_s
            leave_at_s = now_s + (SETTLE_S if self.member.remote.seen else 1e-6)
            if self.options.until_decided and self.world.decided():
                self._end("decided", leave_at_s)
            elif (self.ticks + 1e-3) * self.world.tick_s >= duration_s:
                self._end("duration", leave_at_s)
        self.finished = now_s >= self._leave_at_s

    def _end(self, why: str, leave_at_s: float) -> None:
        self.ending, self._leave_at_s = why, leave_at_s
        self.member.management.close()
