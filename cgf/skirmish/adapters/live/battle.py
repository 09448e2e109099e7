"""A skirmish as a `LiveWorld`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from opfor.bridge.datagrams import Indices, Mask
from opfor.bridge.dis.fields import marking_bytes
from opfor.bridge.dis.map_frame import MapFrame
from opfor.bridge.exercise import combat
from opfor.bridge.exercise.combat import Impacts, Shots
from opfor.bridge.exercise.membership import Membership
from opfor.bridge.exercise.publisher import Motion, Roster
from opfor.bridge.exercise.remote import RemoteEntities
from opfor.bridge.lockstep.federation import Federation
from opfor.cgf.arena import Battles
from opfor.cgf.controller import read_controller
from opfor.cgf.drivers.live.checkpoints.checkpoint import State
from opfor.cgf.drivers.live.live_world import Outcome
from opfor.cgf.skirmish.adapters.live import appearance, spared
from opfor.cgf.skirmish.adapters.live.enemies import Enemies
from opfor.cgf.skirmish.adapters.live.kinds import Kinds
from opfor.cgf.skirmish.adapters.live.levelling import Levelling
from opfor.cgf.skirmish.adapters.live.likenesses import shown_type
from opfor.cgf.skirmish.adapters.live.missiles import MissilesInAir
from opfor.cgf.skirmish.adapters.live.presence import Presence
from opfor.cgf.skirmish.adapters.live.saving import digest_of, restore_battle, save_battle
from opfor.cgf.skirmish.adapters.live.shots import Shooting
from opfor.cgf.skirmish.adapters.live.showing import Showing
from opfor.cgf.skirmish.adapters.live.verdict import is_decided, outcome_of
from opfor.cgf.skirmish.adapters.lockstep.mirror import FederatedStepper
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.build.battlefield import Battlefield
from opfor.cgf.skirmish.controllers import DESIGNS
from opfor.cgf.skirmish.orders.live.order_handler import OrderHandler
from opfor.cgf.skirmish.orders.live.own_units import OwnUnits
from opfor.cgf.skirmish.orders.live.umpire import Umpire
from opfor.cgf.skirmish.state.codes import (
    DECIDE,
    FIRE,
    NEVER,
    NO_CONTROLLER,
    NOBODY,
    OURS,
    SEA,
    SETTLE,
    THEIRS,
)
from opfor.cgf.skirmish.state.rounds import Rounds
from opfor.cgf.skirmish.weapons.damage import land_now
from opfor.errors import OpforError
from opfor.scenarios.load import Scenario
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.units import FORCE_NUMBERS


class LiveSkirmish:
    """Battle 0 of a seed. The units of a force that is not played make room for remote ones."""

    _spared_as_of: tuple[int, int]  # how many entities had been heard, and when

    def __init__(
        self,
        scenario: Scenario[Skirmish],
        controller: str | Path | None,
        force: str,
        membership: Membership,
        *,
        seed: int,
        hold_fire: bool,
        federation: Federation | None = None,
    ) -> None:
        settings = scenario.settings
        if force != "all" and not settings.types_in(force):
            raise OpforError(f'{scenario.file.path}: there are no "{force}" units to play.')
        self.tick_s, self.frame = settings.rules.step_s, MapFrame(**settings.origin.model_dump())
        self._played = {"all": [OURS, THEIRS], settings.force: [OURS]}.get(force, [THEIRS])
        self._remote_rows, self._kinds = membership.max_remote_entities, Kinds(settings)

        field, paths = Battlefield(scenario, self._remote_rows), _paths(scenario, controller, force)
        ours, theirs = (
            read_controller(paths.get(each) or scenario.controller_path("opponent"), DESIGNS)
            for each in (settings.force, settings.enemy_force)
        )
        self._start = Battles.each(seed, [0])
        self._battle = (
            FederatedStepper(federation, field, ours, theirs, self._start)
            if federation
            else Stepper(field, ours, theirs, self._start)
        )
        own = np.isin(field.sides, self._played) | (force == "all")
        for peer in federation.peers if federation else ():
            if not own[list(peer.session.owns)].any():
                raise OpforError(f'federate {peer.url} owns no "{force}" unit. Try --force all.')
        self._battle.written.assign(
            field.slots[~own], number=0, group=NOBODY, owned=0, controller=NO_CONTROLLER, health=0
        )
        self._battle.written.assign(field.slots[~own], arrives_tick=0, leaves_tick=NEVER)

        self._slots, members = field.slots[own], np.flatnonzero(own)
        self.roster = _describe(field, members)
        self._ids = np.zeros((field.slot_count, 3), np.uint16)
        self._ids[self._slots] = membership.ids(self.roster.number)
        missiles = MissilesInAir(field, members, self.roster)
        self._shooting = Shooting(self._battle, self._slots, self._ids, missiles)
        self._presence = presence = Presence(self._battle, self._slots)
        self._showing = Showing(self._battle, members, self.roster, self._ids, presence, missiles)
        self._levelling = Levelling(self.frame, field.ground) if _may_level(field) else None
        self._shells, self._span_s = _can_shell(field, own), self.tick_s
        self._begin()
        self.roster = replace(self.roster, has_gun=self._showing.has_gun)
        fighters = np.flatnonzero(np.isin(field.sides, self._played))
        own_units = OwnUnits(self._battle, fighters, self.frame, self._ids)
        umpire = None if federation else Umpire(own_units, presence)
        self.order_handler = OrderHandler(scenario, own_units, membership, paths, hold_fire, umpire)
        self._load_kernels()

    def reset(self) -> None:
        self._begin()
        self.order_handler.reset()

    def scenario_digest(self) -> str:
        return digest_of(self._battle.field.settings)

    def save(self) -> State:
        state = save_battle(self._battle, self._slots)
        state.keep(**self._presence.kept(), **self._showing.kept())
        self.order_handler.save(state)
        return state

    def restore(self, state: State) -> None:
        self._begin()
        restore_battle(self._battle, self._slots, state)
        state.fill(**self._presence.kept(), **self._showing.kept())
        self._showing.pose()
        self._shooting.resume()
        self.order_handler.restore(state)

    def observe(self, remote: RemoteEntities, now_s: float, span_s: float) -> None:
        self._span_s = span_s
        if self._levelling and (news := self._levelling.level(remote)):
            self.order_handler.note(news, "scenario")
        self._enemies.follow(remote, now_s, span_s)
        known = remote.seen, int(self._battle.clocks.tick[0] * self.tick_s / spared.REFRESH_S)
        if self._shells and known != self._spared_as_of:
            self._spared_as_of = known
            spared.spare(self._battle.world, remote, self._enemies.side_of_force, now_s)

    def assess(self, impacts: Impacts) -> None:
        if len(impacts.fired_by):
            self._enemies.note_launches(impacts.fired_by)
            self._enemies.note_shots(impacts.fired_by, self._slots_of(impacts.fired_at))
        if not len(impacts.struck):
            return
        targets, units = self._slots_of(impacts.aimed_at), self._battle.units
        self._enemies.note_shots(impacts.shooter, targets)
        rounds = self._kinds.rounds(impacts)
        rounds.assign(slice(None), target=targets, hit=impacts.struck != combat.NOBODY)
        rounds.east_m[:], rounds.north_m[:], rounds.up_m[:] = impacts.position_m.T
        # One that came from nobody knows where is taken to have come from the side.
        beside_m = (
            units.east_m[targets] + units.heading_north[targets],
            units.north_m[targets] - units.heading_east[targets],
        )
        from_m = impacts.from_m.T[:2]
        rounds.from_east_m[:], rounds.from_north_m[:] = np.where(np.isnan(from_m), beside_m, from_m)
        land_now(self._battle.world, rounds, impacts.touched)

    def step(self) -> tuple[Motion, Shots | None]:
        self._showing.begin_tick()
        self._battle.run(DECIDE)
        self.order_handler.after_deciding()
        self._battle.run(FIRE)
        shots = self._shooting.report(self._span_s)
        self._battle.run(SETTLE)
        return self._showing.end_tick(shots), shots

    def stand(self) -> Motion:
        return self._showing.still()

    def set_present(self, rows: Indices | slice, present: bool) -> None:
        self._presence.set_present(rows, present)

    def decided(self) -> bool:
        return is_decided(self._battle, self._played, self._enemies)

    def outcome(self) -> Outcome:
        return outcome_of(self._battle, self._played, self._enemies)

    def _begin(self) -> None:
        self._battle.start(self._start)
        self._enemies = Enemies(
            self._battle, self._played, self._kinds, self._ids, self._remote_rows
        )
        self._spared_as_of = -1, -1
        self._presence.reset()
        self._showing.reset()
        self._shooting.reset()

    def _slots_of(self, rows: Indices) -> Indices:
        return np.where(rows == combat.NOBODY, NOBODY, self._slots[rows])

    def _load_kernels(self) -> None:
        """Compile now, rather than in the middle of an exercise."""
        self._battle.run(0)
        self._showing.load_kernels()
        appearance.read(self._battle.units, self._slots[:0], np.zeros(0, np.uint32))
        self.decided()
        self.outcome()
        land_now(self._battle.world, Rounds(0), np.zeros(0, np.bool_))
        self._battle.expect_orders(DESIGNS)


def _paths(scenario: Scenario[Skirmish], given: str | Path | None, force: str) -> dict[str, Path]:
    """The controller of each force that is played. The one that was given is the first's."""
    ours, theirs = scenario.settings.force, scenario.settings.enemy_force
    keys = {ours: "controller", theirs: "opponent"}
    first, *others = (ours, theirs) if force == "all" else (force,)
    path = scenario.controllers.find(given) if given else scenario.controller_path(keys[first])
    played = (each for each in others if scenario.settings.types_in(each))
    return {first: path} | {each: scenario.controller_path(keys[each]) for each in played}


def _describe(field: Battlefield, members: Indices) -> Roster:
    """These of the scenario's units as entities."""
    groups, types, group = field.settings.groups, field.settings.unit_types, field.layout.group
    forces = np.array([FORCE_NUMBERS[each.force] for each in groups], np.uint8)
    codes = np.array([shown_type(types[each.type], each.force) for each in groups], np.uint64)
    markings = np.array([marking_bytes(marking) for marking in field.layout.markings])
    return Roster(members + 1, forces[group[members]], codes[group[members]], markings[members])


def _can_shell(field: Battlefield, members: Mask) -> bool:
    types = (field.settings.unit_types[name] for name in set(field.type_names[members]))
    return any(w.flight == "indirect" and not w.is_smoke for each in types for w in each.weapons)


def _may_level(field: Battlefield) -> bool:
    """Without terrain, vehicles on others' hills would lift our ships out of the sea."""
    is_stated = "geoid_offset_m" in field.settings.origin.model_fields_set
    has_ships = (field.written.domain[field.slots] == SEA).any()
    return not is_stated and not (has_ships and field.ground.heights_m.size == 1)
