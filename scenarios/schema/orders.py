"""What a force is for, and the orders that a scenario or an instructor gives it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from opfor.scenarios.schema.base import (
    AnyCase,
    NotNegative,
    Positive,
    Problem,
    Section,
    Whole,
    Word,
)
from opfor.scenarios.schema.stances import Stance
from opfor.scenarios.schema.terrain import Coordinate, Point, Span

# Each is a group's name, a unit type or a force.
Names = Annotated[list[Word], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]

Verb = Literal[
    Stance,
    "hold-fire",
    "open-fire",
    "controller",
    "reinforce",
    "dismount",
    "fire-mission",
    "smoke",
]
SHELLING = ("fire-mission", "smoke")
ROUTED = ("move", "advance", "patrol", "withdraw", "attack", "fall-back")
RANGED = ("at_s", "losses", "radius_m")  # the numbers of a trigger that may be left to evolution


class Area(Section):
    east_m: Coordinate
    north_m: Coordinate
    radius_m: Positive


class Objective(Section):
    kind: Annotated[
        Literal["destroy", "harass", "delay", "defend", "escort", "value", "damage"], AnyCase
    ] = "destroy"
    area: Area | None = None
    protects: Names = Field(default_factory=list)

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        _pair(self, "area", self.kind in ("delay", "defend"), f'"{self.kind}"')
        _pair(self, "protects", self.kind == "escort", f'"{self.kind}"')
        return self


class Order(Section):
    order: Annotated[Verb, AnyCase]
    group: Names = Field(default_factory=list)  # nobody in particular is our whole force
    route_m: Annotated[list[Point], Field(max_length=1000)] = Field(default_factory=list)
    speed_mps: Positive | None = None
    area: Area | None = None
    controller: str | None = None
    rounds: Annotated[Whole, Field(ge=1, le=1000)] | None = None  # from each weapon, onto the area

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        _pair(self, "area", self.order in ("defend", *SHELLING), f'"{self.order}"')
        if self.order not in SHELLING:
            _pair(self, "rounds", False, f'"{self.order}"')
        _pair(self, "controller", self.order == "controller", f'"{self.order}"')
        if self.order == "fall-back":
            _pair(self, "route_m", True, '"fall-back"')
        for key in () if self.order in ROUTED else ("route_m", "speed_mps"):
            _pair(self, key, False, f'"{self.order}"')
        return self


class ScheduledOrder(Order):
    """Given once: at `at_s`, or as soon after that as its trigger holds."""

    at_s: NotNegative = 0
    when: Annotated[Literal["contact", "losses", "enemy-in-area", "arrived"], AnyCase] | None = None
    watch: Names = Field(default_factory=list)  # by default, its group or their force
    losses: Annotated[float, Field(gt=0, le=1)] | None = None
    trigger_area: Area | None = None
    # Numbers that were written as [least, most]. Each stands above as its middle.
    ranges: dict[Literal["at_s", "losses", "radius_m"], Span] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _take_ranges(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        table, ranges = dict(table), {}
        if isinstance(area := table.get("trigger_area"), dict):
            area = table["trigger_area"] = dict(area)
        for key in RANGED:
            holder, place = (area, ("trigger_area", key)) if key == "radius_m" else (table, (key,))
            if isinstance(holder, dict) and isinstance(span := holder.get(key), list):
                most = 1 if key == "losses" else 1e6
                are_numbers = len(span) == 2 and all(type(each) in (int, float) for each in span)
                if not (are_numbers and 0 <= span[0] < span[1] <= most):
                    raise Problem(
                        place, f"should be a number, or [least, most] from 0 to {most:,.0f}."
                    )
                ranges[key], holder[key] = span, sum(span) / 2
        return table | {"ranges": ranges} if ranges else table

    @model_validator(mode="after")
    def _has_its_trigger(self) -> Self:
        trigger = f'when = "{self.when}"' if self.when else "an order with no `when`"
        _pair(self, "losses", self.when == "losses", trigger)
        _pair(self, "trigger_area", self.when == "enemy-in-area", trigger)
        if self.when not in ("contact", "losses", "arrived"):
            _pair(self, "watch", False, trigger)
        return self


def _pair(table: Section, key: str, is_needed: bool, by: str) -> None:
    if bool(getattr(table, key)) != is_needed:
        cause = f"is missing, and {by} needs it." if is_needed else f"does not go with {by}."
        raise Problem((key,), cause)
