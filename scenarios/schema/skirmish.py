"""A skirmish scenario: two forces on a map."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from opfor.errors import suggest
from opfor.scenarios.presets import complete_unit_types
from opfor.scenarios.schema.base import (
    AnyCase,
    NotNegative,
    Place,
    Positive,
    Problem,
    ScenarioFile,
    Section,
    Share,
    Word,
    tidy_word,
)
from opfor.scenarios.schema.dis import DisSettings, Munition
from opfor.scenarios.schema.entity_types import closeness
from opfor.scenarios.schema.located import in_map_metres
from opfor.scenarios.schema.orders import Objective, ScheduledOrder
from opfor.scenarios.schema.terrain import Map, Origin, Terrain
from opfor.scenarios.schema.units import MAX_UNITS, Group, UnitType

CELLS_IN_WEAPON_RANGE = 100 / 64  # as the paper's vulture has


class Rules(Section):
    step_s: Annotated[float, Field(ge=0.001, le=10)] = 0.1
    duration_s: Annotated[float, Field(gt=0, le=86_400)] = 600
    influence_cell_m: Annotated[float, Field(ge=1, le=1e6)] | None = None
    influence_refresh_s: Positive = 3
    physics: Annotated[Literal["p1", "p2", "p3", "p4"], AnyCase] | None = None
    sensing: Annotated[Literal["dis", "full"], AnyCase] = "dis"
    visibility_m: Positive | None = None  # nothing is seen beyond it, as at night or in fog
    delay_s: Annotated[float, Field(ge=0, le=10)] = 0.2  # before a hit tells, with DIS's sensing

    @model_validator(mode="after")
    def _hides_only_if_it_can(self) -> Self:
        if self.visibility_m and self.sensing == "full":
            raise Problem(("visibility_m",), 'does not go with sensing = "full". Remove one.')
        return self


class Variation(Section):
    """How battles after the first differ from the layout as written."""

    position_m: NotNegative | None = None  # None suits the scenario's scale
    heading_deg: Annotated[float, Field(ge=0, le=180)] = 15
    layout: Annotated[Literal["written", "drawn"], AnyCase] = "written"
    unit_values: Annotated[float, Field(ge=0, le=0.9)] = 0.1
    route_m: NotNegative = 200  # how far the enemy's routes shift, if `opponent` is above 0
    opponent: Share = 0.25  # of battles in which it stands its ground; 0 also leaves it quick


class Recording(Section):
    """The tracks that groups name, and how long the other force keeps to them."""

    tracks: str  # a file beside the scenario
    follow: Annotated[Literal["until-contact", "always", "never"], AnyCase] = "until-contact"


class Skirmish(ScenarioFile):
    world: Annotated[Literal["skirmish"], AnyCase] = "skirmish"
    force: Annotated[Literal["opposing", "friendly"], AnyCase] = "opposing"
    controller: str = "kite"
    opponent: str = "chase"
    preset: Word | None = None
    origin: Origin = Field(default_factory=Origin)
    map: Map
    terrain: Terrain | None = None
    rules: Rules = Field(default_factory=Rules)
    variation: Variation = Field(default_factory=Variation)
    objective: Objective = Field(default_factory=Objective)
    recording: Recording | None = None
    unit_types: dict[str, UnitType]
    groups: Annotated[list[Group], Field(max_length=MAX_UNITS)]
    orders: Annotated[list[ScheduledOrder], Field(max_length=500)] = Field(default_factory=list)
    dis: DisSettings = Field(default_factory=DisSettings)
    munitions: Annotated[list[Munition], Field(max_length=1000)] = Field(default_factory=list)

    @property
    def enemy_force(self) -> str:
        return "friendly" if self.force == "opposing" else "opposing"

    @property
    def influence_cell_m(self) -> float:
        """As written, or else in proportion to our longest weapon, or the enemy's."""
        if self.rules.influence_cell_m:
            return self.rules.influence_cell_m
        for force in (self.force, self.enemy_force):
            weapons = (self.unit_types[name].weapon for name in self.types_in(force))
            if ranges_m := [weapon.range_m for weapon in weapons if weapon]:
                return max(max(ranges_m) / CELLS_IN_WEAPON_RANGE, 1)
        return 64.0

    @property
    def is_the_papers(self) -> bool:
        return _is_the_papers(self.preset, self.rules.sensing)

    @property
    def has_plain_types(self) -> bool:
        return all(self.unit_types[name].is_plain for name in {group.type for group in self.groups})

    def carriers_of(self, rider: Group) -> list[int]:
        """The groups that it rides in."""
        named = self._groups_by_name().get(rider.rides or "", [])
        return [
            i for i in named if self.groups[i].force == rider.force and not self.groups[i].rides
        ]

    def types_in(self, force: str) -> list[str]:
        """The force's unit types, in order of first appearance."""
        return list(dict.fromkeys(group.type for group in self.groups if group.force == force))

    def groups_named(self, names: Sequence[str]) -> list[int]:
        """The fighting groups that have any of these as their name, type or force.

        No name at all means our force. A type that is nobody's name means our units of it.
        A force and a name, as in "friendly vulture", mean that force's groups of the name.
        """
        known = self._groups_by_name()
        _require_known(names, known)
        return sorted({index for name in names or [self.force] for index in known[name]})

    def _groups_by_name(self) -> dict[str, list[int]]:
        named, ours_by_type = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        our_types = set(self.types_in(self.force))
        for index, group in enumerate(self.groups):
            if group.force in (self.force, self.enemy_force):
                named[group.force].append(index)
                name = tidy_word(group.name or group.type)
                named[f"{group.force} {name}"].append(index)
                if group.name or group.force == self.force or name not in our_types:
                    named[name].append(index)
            if group.force == self.force:
                ours_by_type[group.type].append(index)
        return {**ours_by_type, **named}

    def unit_type_for(self, entity_type: Sequence[int]) -> str:
        """The unit type that stands for another simulator's entity. One always does."""

        def best_closeness(name: str) -> int:
            unit_type = self.unit_types[name]
            patterns = (unit_type.entity_type, *unit_type.matches)
            return max(closeness(pattern, entity_type) for pattern in patterns)

        # Of two equally close types, one that the scenario fields is the better guess.
        return max([*(group.type for group in self.groups), *self.unit_types], key=best_closeness)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_unit_types(cls, table: Any) -> Any:
        if not isinstance(table, dict) or not isinstance(table.get("unit_types", {}), dict):
            return table
        completed = complete_unit_types(table.get("unit_types", {}), table.get("preset"))
        sensing = rules.get("sensing") if isinstance(rules := table.get("rules"), dict) else None
        usual = {} if _is_the_papers(table.get("preset"), sensing) else {"controller": "tactics"}
        return usual | table | {"unit_types": completed}

    @model_validator(mode="before")
    @classmethod
    def _put_places_on_the_map(cls, table: Any) -> Any:
        return in_map_metres(table) if isinstance(table, dict) else table

    @model_validator(mode="after")
    def _groups_fit(self) -> Self:
        for index, group in enumerate(self.groups):
            if group.type not in self.unit_types:
                cause = f"is not defined. {suggest(group.type, self.unit_types)}"
                raise Problem(("groups", index, "type"), cause)
            if any(group.tracks) and self.recording is None:
                cause = "needs a [recording] table that names the tracks file."
                raise Problem(("groups", index, "track" if group.track else "members"), cause)
            for key in ("east_m", "north_m", "up_m"):
                least, most = getattr(self.map, key)
                if (place := getattr(group, key)) is not None and not least <= place <= most:
                    cause = f"is off the map. Move it, or widen map.{key} = [{least:g}, {most:g}]."
                    raise Problem(("groups", index, key), cause)
        if (total := sum(group.count for group in self.groups)) > MAX_UNITS:
            raise Problem(("groups",), f"hold {total:,} units. The limit is {MAX_UNITS:,}.")
        if not self.types_in(self.force):
            cause = f'have no "{self.force}" units for opfor to play. Add some, or change `force`.'
            raise Problem(("groups",), cause)
        return self

    @model_validator(mode="after")
    def _has_one_ground(self) -> Self:
        for key in ("height_grid", "ground_points_m"):
            if self.terrain and self.terrain.elevation and getattr(self.map, key):
                raise Problem(("map", key), "does not go with terrain.elevation. Remove one.")
        return self

    @model_validator(mode="after")
    def _riders_have_seats(self) -> Self:
        taken = defaultdict[tuple[int, ...], int](int)
        for index, group in enumerate(self.groups):
            if not group.rides:
                continue
            if self.unit_types[group.type].domain != "land":
                raise Problem(("groups", index, "rides"), "is for land units only. Remove it.")
            carriers = tuple(self.carriers_of(group))
            taken[carriers] += group.count
            seats = sum(
                self.groups[i].count * self.unit_types[self.groups[i].type].seats for i in carriers
            )
            if not carriers:
                raise Problem(("groups", index, "rides"), "names no group of the same force.")
            if taken[carriers] > seats:
                cause = f"has {seats:,} seats, for {taken[carriers]:,}. Raise its count or `seats`."
                raise Problem(("groups", index, "rides"), cause)
        return self

    @model_validator(mode="after")
    def _orders_name_groups(self) -> Self:
        places: dict[Place, list[str]] = {("objective", "protects"): self.objective.protects}
        for index, order in enumerate(self.orders):
            places |= {("orders", index, key): getattr(order, key) for key in ("group", "watch")}
            if order.order == "escort" and self.objective.kind != "escort":
                raise Problem(("orders", index, "order"), 'needs an objective of kind "escort".')
        known = self._groups_by_name()
        for place, names in places.items():
            try:
                _require_known(names, known)
            except ValueError as error:
                raise Problem(place, str(error)) from None
        return self


def _is_the_papers(preset: Any, sensing: Any) -> bool:
    """Whether it has the paper's units or its perfect knowledge, and so keeps to its controller."""
    return tidy_word(preset) in ("code", "table1") or tidy_word(sensing) == "full"


def _require_known(names: Sequence[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            plain = [each for each in known if not each.startswith(("opposing ", "friendly "))]
            raise ValueError(f'names no group, type or force "{name}". {suggest(name, plain)}')
