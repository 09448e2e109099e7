"""Running a player on the wall clock until it finishes or is told to stop."""

import contextlib
import gc
import signal
import threading
import time
from collections.abc import Callable, Iterator

from opfor.bridge.dis.fields import entity_type_text
from opfor.cgf.drivers.live.link import Link
from opfor.cgf.drivers.live.pacing import Pacer
from opfor.cgf.drivers.live.player import LONGEST_TURN_S, Player
from opfor.signals import console_held_open, ending_signals

_SENDING_SHARE = 0.7  # of a tick: pauses between datagrams must not be what makes it late
_ASSESSING_S = 1.0  # the time that others get to report what a hit did


def play(
    player: Player,
    link: Link,
    listen_first_s: float,
    stop: threading.Event,
    between_turns: Callable[[], None],
    each_second: Callable[[], None],
) -> Pacer:
    """However it ends, the player's entities are deactivated. Returns how the ticks kept time."""
    with _signals_setting(stop):
        join_at_s = link.now_s() + (listen_first_s if link.listener else 0)
        while link.now_s() < join_at_s and not stop.is_set():
            heard = link.receive(min(link.now_s() + LONGEST_TURN_S, join_at_s))
            player.listen(heard, link.now_s())
            between_turns()
        pacer = Pacer(link.now_s())
        gc.freeze()  # searching all that is loaded for cycles would stall it for several ticks
        try:
            _take_turns(player, link, pacer, stop, between_turns, each_second)
        finally:
            gc.unfreeze()
            link.send(player.leave(link.now_s()))
    _report_trouble(player, link, pacer, link.now_s())
    return pacer


def _take_turns(
    player: Player,
    link: Link,
    pacer: Pacer,
    stop: threading.Event,
    between_turns: Callable[[], None],
    each_second: Callable[[], None],
) -> None:
    report_at_s = 0.0
    heard = link.receive(pacer.due_s)
    while not player.finished and not stop.is_set():
        due_s = pacer.due_s
        now_s, span_s = pacer.begin(link.now_s(), player.period_s)
        worked_s = time.thread_time()  # which leaves out a stall
        link.send(player.turn(heard, now_s, span_s), by_s=now_s + _SENDING_SHARE * span_s)
        pacer.excuse(time.thread_time() - worked_s - span_s)
        pacer.record(link.now_s() - due_s)
        if not player.ending:
            between_turns()
        if now_s >= report_at_s:
            report_at_s = now_s + 1
            _report_trouble(player, link, pacer, now_s)
            each_second()
        heard = link.receive(pacer.due_s)


def _report_trouble(player: Player, link: Link, pacer: Pacer, now_s: float) -> None:
    member, table = player.member, player.member.remote.table
    exercise = member.membership.exercise
    troubles = {
        "Identifier clash": (member.traffic.clashes, f"{member.clash}, and is being ignored"),
        "Malformed datagrams": (member.traffic.malformed, "they are skipped"),
        "PDUs of other exercises": (member.traffic.other_exercises, f"ours is {exercise}"),
        "Entity reports refused": (
            table.refused,
            f"the limit of {table.capacity:,} remote entities (max_remote_entities) is reached",
        ),
        "Tick overruns": (pacer.overruns, f"{pacer.lag_s:.1f} s are still to be made up"),
        "Datagrams not sent": (link.sender.failed, link.sender.last_error),
        "Datagrams dropped": (link.dropped, "they came faster than they could be read"),
    }
    for munition, hits in member.hits.without_effect(now_s - _ASSESSING_S):
        troubles[f"Hits with no effect by round {entity_type_text(munition)}"] = (
            hits,
            "no target has shown damage. Ask whether their simulator knows that munition_type",
        )
    for topic, (count, detail) in troubles.items():
        player.notices.trouble(topic, count, detail, now_s)


@contextlib.contextmanager
def _signals_setting(stop: threading.Event) -> Iterator[None]:
    """A signal then ends the run between ticks, and a second cannot cut the goodbye short."""
    may_handle = threading.current_thread() is threading.main_thread()
    with contextlib.ExitStack() as restore:
        for number in ending_signals() if may_handle else ():
            if signal.getsignal(number) != signal.SIG_IGN:
                before = signal.signal(number, lambda *_: stop.set())
                restore.callback(signal.signal, number, before)
        if may_handle:
            restore.enter_context(console_held_open())
        yield
