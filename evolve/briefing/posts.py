"""Each group's positions in one scenario, whoever chose them."""

from dataclasses import dataclass

import numpy as np

from opfor.cgf.controller import Values
from opfor.cgf.skirmish.arena import SkirmishArena
from opfor.cgf.skirmish.plans.freedoms import APPROACH, Freedom
from opfor.evolve.genomes.plan_edits import IS_MADE, PLACE
from opfor.evolve.vocabulary.subject import Subject
from opfor.scenarios.schema.units import UnitType

MOST_GROUPS = 16


@dataclass(frozen=True)
class Position:
    row: int  # among the scenario's freedoms
    freedom: Freedom
    choice: Values
    usual: Values  # the quick chooser's

    @property
    def is_usual(self) -> bool:
        return bool(self.usual[IS_MADE] and np.array_equal(self.choice[PLACE], self.usual[PLACE]))


@dataclass(frozen=True)
class Post:
    name: str
    group: int
    unit_type: UnitType
    positions: list[Position]  # in the order in which it takes them up
    approach: Position | None  # a place that it goes by, on the way to its position

    @property
    def range_m(self) -> float:
        weapons = self.unit_type.weapons
        return max((weapon.range_m for weapon in weapons if not weapon.is_smoke), default=0)


def choices_in(subject: Subject, arena: SkirmishArena) -> list[Position]:
    """Those that are made for its force, triggers' numbers among them."""
    planner, force = arena.field.planner, subject.force_in(arena)
    choices, usual = planner.choices(*subject.line_up(arena))[0], iter(planner.usual(force))
    found = [
        Position(row, each, choices[row], next(usual))
        for row, each in enumerate(planner.freedoms)
        if each.force == force
    ]
    return [each for each in found if each.choice[IS_MADE] or each.freedom.group is None]


def posts_in(subject: Subject, arena: SkirmishArena) -> list[Post]:
    """For the first `MOST_GROUPS` of its groups."""
    settings, choices = arena.field.settings, choices_in(subject, arena)
    groups = [(n, g) for n, g in enumerate(settings.groups) if g.force == subject.force_in(arena)]
    approaches = {c.freedom.group: c for c in choices if c.freedom.key.order == APPROACH}
    choices = [each for each in choices if each.freedom.key.order != APPROACH]
    names = [group.name or group.type.upper() for _, group in groups[:MOST_GROUPS]]
    return [
        Post(
            name if names.count(name) == 1 else f"{name} ({names[:at].count(name) + 1})",
            index,
            settings.unit_types[group.type],
            [each for each in choices if each.freedom.group == index],
            approaches.get(index),
        )
        for at, (name, (index, group)) in enumerate(zip(names, groups, strict=False))
    ]
