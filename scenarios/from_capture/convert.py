"""From a capture to scenario files."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from opfor.bridge.dis.map_frame import MapFrame, middlemost
from opfor.bridge.overwriting import check_output, written_whole
from opfor.bridge.recording.entities import Entity, Recording, read_recording
from opfor.bridge.recording.targets import with_targets
from opfor.bridge.traffic.filters import EVERYTHING, Filter
from opfor.bridge.traffic.source import ReadProgress, SourceName, open_capture
from opfor.errors import OpforError
from opfor.scenarios.catalogue import as_text
from opfor.scenarios.from_capture.attempts import Attempt, attempts_of
from opfor.scenarios.from_capture.contact import added_group, led_to_the_enemy
from opfor.scenarios.from_capture.document import (
    LONGEST_BATTLE_S,
    TIME_TO_FIGHT_S,
    margin_m,
    scenario_text,
)
from opfor.scenarios.from_capture.ground import inferred_ground, measured_offset, raster_ground
from opfor.scenarios.from_capture.groups import gathered
from opfor.scenarios.from_capture.kinds import FIGHTING_FORCES, PRESET
from opfor.scenarios.from_capture.selection import (
    REACH_M,
    Area,
    engagements,
    reassign,
    since,
    within,
)
from opfor.scenarios.from_capture.sight_lines import recorded_sight_lines
from opfor.scenarios.from_capture.unit_types import Evidence
from opfor.scenarios.from_capture.units import Unit, arrival_s, is_alive_at_first, place_units
from opfor.scenarios.noted_toml import Noted
from opfor.scenarios.schema.units import MAX_UNITS
from opfor.scenarios.terrain.raster_heights import RasterHeights
from opfor.scenarios.tracks import pack_tracks
from opfor.words import counted

LONGEST_S = LONGEST_BATTLE_S - TIME_TO_FIGHT_S
MOST_TYPES = 990
_NARROW = "Choose a part with --start, --end, --area or --split."


@dataclass(frozen=True)
class Sides:
    """Who fights whom, and how."""

    force: Literal["opposing", "friendly"] = "opposing"  # the one to evolve
    follow: Literal["until-contact", "always", "never"] = "until-contact"  # of the other's tracks
    # Patterns of markings, identifiers or recorded forces, whose units join that force.
    opposing: Sequence[str] = ()
    friendly: Sequence[str] = ()
    # How many units that were not recorded to add.
    add_opposing: int = 0
    add_friendly: int = 0


@dataclass(frozen=True)
class MadeScenario:
    path: Path
    tracks: Path
    recorded_s: float
    units: dict[str, int]  # by force


@dataclass(frozen=True)
class Conversion:
    scenarios: list[MadeScenario]
    notes: list[str]  # what the user should know, such as what was left out


def scenarios_from_capture(
    capture: SourceName,
    out: str | Path,
    sides: Sides | None = None,
    *,
    wanted: Filter = EVERYTHING,
    area: Area | None = None,
    terrain: str | Path | Sequence[str | Path] = (),
    split: bool = False,
    port: int | None = None,
    overwrite: bool = False,
    progress: ReadProgress | None = None,
) -> Conversion:
    """Write a scenario to `out` with its tracks beside it.

    With `split`, write one for each engagement, numbered from NAME-1.toml. `terrain` is the
    exercise's elevation: one or more rasters or folders.
    """
    out, sides = Path(out), sides or Sides()
    if out.is_dir():
        raise OpforError(f"{out}: this is a folder. Name a file, such as {out / 'battle.toml'}.")
    rasters = RasterHeights(terrain) if terrain else None
    with open_capture(capture, port=port, progress=progress) as source:
        check_output(out, source, overwrite or split)
        recording = read_recording(source, wanted)
        try:
            maker = _Maker(
                Path(source.name).name, source.start_s or 0.0, sides, rasters, recording.notes
            )
            parts = maker.parts(recording, area, split)
            paths = [out.with_stem(f"{out.stem}-{n + 1}") for n in range(len(parts))]
            made = [
                maker.make(*each) for each in zip(parts, paths if split else [out], strict=True)
            ]
        except OpforError as error:
            raise OpforError(f"{source.name}: {error}") from None
        # The files beside a scenario are named after their contents, so may be there already.
        scenarios = {scenario.path for scenario, _ in made}
        files = {
            path: data
            for _, its_files in made
            for path, data in its_files.items()
            if path in scenarios or not (path.is_file() and path.read_bytes() == data)
        }
        for path in files:
            check_output(path, source, overwrite)
    with ExitStack() as drafts:  # all or none, or the first would block a second try
        for path, data in files.items():
            with drafts.enter_context(written_whole(path, overwrite)) as file:
                file.write(data)
    return Conversion([scenario for scenario, _ in made], recording.notes)


@dataclass(frozen=True)
class _Part:
    """The units of one scenario."""

    entities: list[Entity]
    origin: Area
    attempt: Attempt
    evidence: Evidence


@dataclass(frozen=True)
class _Maker:
    capture: str
    first_s: float  # the time of its first datagram
    sides: Sides
    rasters: RasterHeights | None
    notes: list[str]

    def parts(self, recording: Recording, area: Area | None, split: bool) -> list[_Part]:
        attempts = attempts_of(recording)
        known = [entity for attempt in attempts for entity in attempt.entities]
        offered = []
        for attempt in attempts:
            entities = reassign(attempt.entities, "friendly", self.sides.friendly, known)
            entities = reassign(entities, "opposing", self.sides.opposing, known)
            entities = with_targets(entities)
            inside = within(entities, area) if area else entities
            offered.append((replace(attempt, entities=entities), inside))
        playable = [each for each in offered if not self._missing_force(each[1])]
        if not playable:
            self._need_both_forces(max((inside for _, inside in offered), key=len, default=[]))
        if not split:
            playable = [max(playable, key=lambda each: each[0].action)]
            self._note_choice(playable[0][0], attempts)

        parts, skipped = [], 0
        for attempt, inside in playable:
            evidence, found = Evidence(attempt.entities), engagements(inside) if split else [inside]
            self._note_cuts(attempt)
            for entities in found:
                if self._missing_force(entities):
                    skipped += 1
                else:
                    parts.append(_Part(*self._on_one_map(entities), attempt, evidence))
        if not parts:
            raise OpforError("no shots were fired between the two forces. Leave out --split.")
        if skipped:
            self.notes.append(f"Left out {counted(skipped, 'engagement')} with only one force.")
        return parts

    def _note_choice(self, chosen: Attempt, attempts: list[Attempt]) -> None:
        def span(attempt: Attempt) -> str:
            start_s, end_s = attempt.start_s - self.first_s, attempt.end_s - self.first_s
            return f"{start_s:.0f} to {end_s:.0f} s"

        if others := [span(each) for each in attempts if each.start_s != chosen.start_s]:
            self.notes.append(
                f"The exercise was reset. Used the attempt from {span(chosen)}. --start and --end "
                f"choose another: {', '.join(others[:10])}{' and more' * (len(others) > 10)}."
            )

    def _note_cuts(self, attempt: Attempt) -> None:
        if attempt.frozen_s >= 1:
            self.notes.append(f"Left out {attempt.frozen_s:,.0f} s while the exercise was frozen.")
        if attempt.replaced:
            units = counted(attempt.replaced, "unit")
            self.notes.append(f"Left out {units} that took the identifier of one that had left.")

    def make(self, part: _Part, path: Path) -> tuple[MadeScenario, dict[Path, bytes]]:
        start_s = min(entity.reports["time_s"][0] for entity in part.entities)
        recorded_s = float(max(entity.reports["time_s"][-1] for entity in part.entities) - start_s)
        if recorded_s > LONGEST_S:
            raise OpforError(
                f"it lasts {recorded_s:,.0f} s, and the limit is {LONGEST_S:,}. {_NARROW}"
            )
        place = part.origin.latitude_deg, part.origin.longitude_deg
        origin = {"latitude_deg": Noted(place[0]), "longitude_deg": Noted(place[1])}
        if offset := self.rasters and measured_offset(self.rasters, part.entities, self.notes):
            origin["geoid_offset_m"] = offset
        frame = MapFrame(*place, offset.value if offset else 0)
        units = self._forces(place_units(part.entities, frame, start_s))
        kinds, counts = dict.fromkeys(unit.kind for unit in units), Counter[str]()
        for unit in units:
            counts[unit.kind.force] += unit.values.get("count", Noted(1)).value
        if len(kinds) > MOST_TYPES or counts.total() > MAX_UNITS:
            limits = f"{MOST_TYPES} unit types and {MAX_UNITS:,} units"
            raise OpforError(f"a scenario holds at most {limits}. {_NARROW}")

        groups = gathered(units)
        tracks = pack_tracks({name: each for u in groups for name, each in u.tracks.items()})
        tracks_name = f"{as_text(path.stem)}.{hashlib.sha256(tracks).hexdigest()[:8]}.tracks.npz"
        began = str(np.datetime64(int(part.attempt.captured_s(start_s)), "s")).replace("T", " ")
        top = {
            "description": Noted(f"{self.capture}: {recorded_s:,.0f} s from {began} UTC"),
            "force": Noted(self.sides.force, "the force that opfor evolves and injects"),
            "controller": Noted("tactics", "its controller, until you name an evolved one"),
            "opponent": Noted("doctrine", "how the other force fights once it is off its tracks"),
            "preset": Noted(PRESET),
        }
        recording = {
            "tracks": Noted(tracks_name, "copy this file with the scenario"),
            "follow": Noted(
                self.sides.follow, 'the other force: "until-contact", "always" or "never"'
            ),
        }
        types, exercise = part.evidence.unit_types(kinds), part.entities[0].key >> 48
        for force in FIGHTING_FORCES:
            if not any(each.weapons for kind, each in types.items() if kind.force == force):
                self.notes.append(f"The {force} force has no weapon. --add-{force} gives it some.")
        if self.rasters:
            ground = raster_ground(self.rasters, part.origin, units, margin_m(types), path)
        else:
            lines = recorded_sight_lines(part.entities, frame)
            ground = inferred_ground(units, lines, margin_m(types), path)
        self.notes.extend(ground.notes)
        text = scenario_text(
            top, recording, origin, ground, exercise, recorded_s, types, units, groups
        )
        made = MadeScenario(path, path.with_name(tracks_name), recorded_s, dict(counts))
        return made, {**ground.files, made.tracks: tracks, path: text.encode(errors="replace")}

    def _on_one_map(self, entities: list[Entity]) -> tuple[list[Entity], Area]:
        """Those who start alive and fit on one map, whose origin is the most central of them."""
        entities = self._from_our_arrival(entities)
        alive = [entity for entity in entities if is_alive_at_first(entity)]
        starts_m = np.array([entity.reports["location_m"][0] for entity in alive])
        origin = Area.around(starts_m[middlemost(starts_m)], REACH_M)
        kept = [entity for entity in within(alive, origin) if is_alive_at_first(entity)]
        for count, why in (
            (len(entities) - len(alive), "destroyed or deactivated when first reported"),
            (len(alive) - len(kept), f"more than {REACH_M // 1000} km from the rest"),
        ):
            if count:
                self.notes.append(f"Left out {counted(count, 'unit')}: {why}.")
        self._need_both_forces(kept)
        return kept, origin

    def _from_our_arrival(self, entities: list[Entity]) -> list[Entity]:
        """Or `inject` would send nothing for as long as our force was late on the day."""
        start_s, force = min(entity.reports["time_s"][0] for entity in entities), self.sides.force
        ours = [each for each in entities if each.force == force and is_alive_at_first(each)]
        late_s = min((arrival_s(each, start_s) for each in ours), default=0)
        if not late_s or getattr(self.sides, f"add_{force}"):
            return entities
        later = since(entities, start_s + late_s)
        if self._missing_force(later):
            return entities
        self.notes.append(f"Left out the first {late_s:,.0f} s, before the {force} force appears.")
        return later

    def _forces(self, recorded: list[Unit]) -> list[Unit]:
        """Ours, theirs and the bystanders, with the added groups."""
        ours, theirs = sorted(FIGHTING_FORCES, key=lambda force: force != self.sides.force)
        forces = {force: [u for u in recorded if u.kind.force == force] for force in (ours, theirs)}
        for force, enemy in ((ours, theirs), (theirs, ours)):
            if count := getattr(self.sides, f"add_{force}"):
                forces[force].append(added_group(force, count, forces[enemy] or recorded))
        ends_m = np.array([unit.path_m[-1] for unit in forces[theirs]])
        bystanders = [unit for unit in recorded if unit.kind.force not in forces]
        return [*(led_to_the_enemy(u, ends_m) for u in forces[ours]), *forces[theirs], *bystanders]

    def _missing_force(self, entities: list[Entity]) -> str | None:
        present = {entity.force for entity in entities if is_alive_at_first(entity)}
        added = {f for f in FIGHTING_FORCES if present and getattr(self.sides, f"add_{f}")}
        return next((force for force in FIGHTING_FORCES if force not in present | added), None)

    def _need_both_forces(self, entities: list[Entity]) -> None:
        if not (missing := self._missing_force(entities)):
            return
        alive = [entity for entity in entities if is_alive_at_first(entity)]
        if not alive:
            raise OpforError(
                "there is no living platform or life form in the time, area and exercise chosen. "
                "`opfor monitor` shows what a capture holds."
            )
        forces = Counter(entity.force for entity in alive)
        raise OpforError(
            f"there is no {missing} force, only "
            f"{' and '.join(counted(count, f'{force} unit') for force, count in forces.items())}.\n"
            f"  To add one:    --add-{missing} {len(alive)}\n"
            f"  To choose one: --{missing} PATTERN, which matches markings, identifiers or forces, "
            f'such as "{alive[-1].name}" or "RED*"'
        )
