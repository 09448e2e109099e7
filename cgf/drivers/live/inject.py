"""Putting a scenario's forces on a DIS network."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from opfor.bridge.exercise.membership import Membership
from opfor.bridge.lockstep.peer import Federates
from opfor.bridge.overwriting import refuse_existing
from opfor.cgf.arena import open_arena
from opfor.cgf.drivers.live.checkpoints.checkpoint import Savable, read_checkpoint
from opfor.cgf.drivers.live.checkpoints.keeper import AUTOSAVE_S, Keeper
from opfor.cgf.drivers.live.checkpoints.shelf import LATEST, latest
from opfor.cgf.drivers.live.link import Link, Tap, open_link
from opfor.cgf.drivers.live.live_world import LiveWorld
from opfor.cgf.drivers.live.loop import play
from opfor.cgf.drivers.live.notices import Notices
from opfor.cgf.drivers.live.orders.order_server import OrderServer
from opfor.cgf.drivers.live.player import Player, PlayOptions
from opfor.cgf.drivers.live.recorder import recording
from opfor.cgf.drivers.live.result import Injected, Status, result_of, status_of
from opfor.cgf.drivers.lockstep.pool import open_pool
from opfor.errors import OpforError, suggest
from opfor.scenarios.load import load_scenario
from opfor.scenarios.schema.dis import DisSettings
from opfor.words import counted
from opfor.worlds import WORLDS, load_part

APPLICATIONS = {"friendly": 1, "opposing": 2, "all": 3}  # by default, for each force played


def inject(
    scenario: str | Path,
    *,
    controller: str | Path | None = None,
    force: str | None = None,
    dis: str | Sequence[str] = (),
    listen: str | None = None,
    duration_s: float | None = None,
    until_decided: bool = False,
    speed: float = 1.0,
    seed: int = 0,
    hold_fire: bool = False,
    wait_for_start: bool = False,
    exercise: int | None = None,
    site: int | None = None,
    application: int | None = None,
    version: int | None = None,
    bundle: bool | None = None,
    record: str | Path | None = None,
    overwrite: bool = False,
    restore: str | Path | None = None,
    autosave_s: float = AUTOSAVE_S,
    federates: Federates | str | None = None,
    notify: Callable[[str], None] = lambda _: None,
    progress: Callable[[Status], None] = lambda _: None,
    stop: threading.Event | None = None,
    desk: OrderServer | None = None,
    tap: Tap = lambda _: None,
) -> Injected:
    """Play a force in an exercise, as `opfor inject` does, and return how it went.

    It runs until `duration_s` simulated seconds have passed, the battle is decided (with
    `until_decided`), the exercise is terminated, `stop` is set or, in the main thread, a signal
    comes. However it ends, its entities are deactivated. `notify` is given sentences for the
    operator, and `progress` a `Status` once a second. A setting left as None comes from the
    scenario. With `federates`, those simulate the units that they own, in lockstep with the wall
    clock. `record` names a capture to write for `review`, with the orders and bookmarks in it.

    `restore` is a checkpoint to go on from, or "latest". It also gives the force and identifiers,
    unless you do. One is saved every `autosave_s` on the wall clock, unless that is 0.

    While it runs, `give_order` commands it. `desk` and `tap` are for a map: the first takes its
    orders, and the second is shown every batch of datagrams that is sent or heard.
    """
    playing = PlayOptions(speed, duration_s, until_decided, wait_for_start)
    if record is not None:
        refuse_existing(Path(record), overwrite)
    loaded = load_scenario(scenario)
    saved = None
    if restore is not None:
        forces = [force] if force else [loaded.settings.force, *APPLICATIONS]
        path = latest(loaded.name, *forces) if restore == LATEST else Path(restore)
        saved = read_checkpoint(path)
        was = saved.heading
        force, exercise = force or was.force, exercise or was.exercise
        site, application = site or was.site, application or was.application
    force = force or loaded.settings.force
    if force not in APPLICATIONS:
        raise OpforError(f'"{force}" is not a force. {suggest(force, APPLICATIONS)}')
    given = {
        "exercise": exercise,
        "site": site,
        "application": application,
        "version": version,
        "bundle": bundle,
    }
    settings = _overridden(loaded.settings.dis, given)
    membership = membership_for(settings, force)
    stop, desk = stop or threading.Event(), desk or OrderServer()
    with ExitStack() as stack:
        options: dict[str, Any] = {"seed": seed, "hold_fire": hold_fire}
        if pool := stack.enter_context(open_pool(federates, stop)):
            guests = 2 * membership.max_remote_entities  # each side has that many slots
            options["federation"] = pool.federation_for(open_arena(loaded), guests)
        live = load_part(WORLDS[loaded.world].live)
        world: LiveWorld = live(loaded, controller, force, membership, **options)
        player = Player(world, membership, playing, Notices(notify))
        if isinstance(world, Savable) and not pool:
            desk.keeper = stack.enter_context(
                closing(Keeper(player, loaded.name, force, autosave_s))
            )
        if saved:
            if not desk.keeper:
                raise OpforError(f"{path}: only a skirmish with no federates can be restored.")
            desk.keeper.restore(saved, path, "command")
        link = stack.enter_context(open_link([dis] if isinstance(dis, str) else dis, listen, tap))
        introduction = _introduction(player, link)
        if record is not None:
            recorder = stack.enter_context(recording(Path(record), overwrite, notify))
            recorder.follow(link, world.order_handler, membership)
        stack.enter_context(desk.open(world.order_handler, loaded.name, force, membership, notify))
        notify(introduction)
        if desk.map_url:
            notify(f"The map is at {desk.new_link()}")
        pacer = play(
            player,
            link,
            settings.listen_first_s,
            stop,
            between_turns=desk.attend,
            each_second=lambda: progress(status_of(player)),
        )
    return result_of(player, pacer)


def membership_for(settings: DisSettings, force: str) -> Membership:
    agreed = {field.name: getattr(settings, field.name) for field in fields(Membership)}
    agreed["application"] = settings.application or APPLICATIONS[force]
    return Membership(**agreed)


def _overridden(settings: DisSettings, given: dict[str, Any]) -> DisSettings:
    try:
        changes = {name: value for name, value in given.items() if value is not None}
        return DisSettings(**settings.model_dump() | changes)
    except ValidationError as error:
        first = error.errors()[0]
        raise OpforError(f"{first['loc'][0]} = {first['input']!r}: {first['msg']}.") from None


def _introduction(player: Player, link: Link) -> str:
    ours, waits = player.member.membership, player.options.wait_for_start
    if waits and not link.listener:
        raise OpforError("--wait-for-start could never hear the Start. Add --listen URL.")
    hearing = (
        f"Listening on {link.listener.endpoint}."
        if link.listener
        else "Only sending, because that port is another program's: add --listen URL to receive."
    )
    units = counted(status_of(player).own_alive, "unit")
    return (
        f"Playing {units} as {ours.identifiers} in exercise "
        f"{ours.exercise}, sending to {', '.join(map(str, link.sender.destinations))}. "
        f"{hearing}{' Frozen until a Start/Resume comes.' if waits else ''}"
    )
