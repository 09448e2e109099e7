"""Where a search for `tactics` starts, and how it makes one controller from others."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import numpy.typing as npt

from opfor.cgf.arena import Arena
from opfor.cgf.controller import Values
from opfor.cgf.skirmish.arena import SkirmishArena
from opfor.cgf.skirmish.controllers.tactics import (
    CHOICE_VALUES,
    RULE_VALUES,
    TacticsDesign,
    role_of,
)
from opfor.cgf.skirmish.tactics.sentences import rule_of
from opfor.cgf.skirmish.tactics.terms import BEHAVIOUR
from opfor.evolve.genomes.plan_edits import PlanEditor
from opfor.evolve.genomes.rule_edits import RuleEditor, packed
from opfor.evolve.genomes.search_space import SearchSpace
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.units import UnitType

# Rule lists that imitate the hand-written controllers of other kinds.
IMITATIONS = {
    "standoff": (
        "when a target is within 100 % of its range then back off 500 m",
        "always close to 100 % of its range",
    ),
    "chase": ("always close to 100 % of its range",),
}
CHANGES = ("positions", "structure", "numbers")

_Edit = Callable[[Values], None]  # it changes its argument


class TacticsEditor:
    """A controller is an array of values, by unit type and parameter."""

    def __init__(
        self,
        random: np.random.Generator,
        space: SearchSpace,
        arenas: Sequence[Arena],
        changes: Collection[str] = CHANGES,
    ) -> None:
        assert isinstance(space.design, TacticsDesign)
        self._random, self._design = random, space.design
        fields = [arena.field for arena in arenas if isinstance(arena, SkirmishArena)]
        settings, first = fields[0].settings, arenas[0]
        alike = [
            f.planner.scouting() for f in fields if _own_groups(f.settings) == _own_groups(settings)
        ]
        self._plan = PlanEditor(random, fields[0].planner.of_force(settings.force), alike)
        types = {name: each for field in fields for name, each in field.settings.unit_types.items()}
        ours = [types[name] for name in space.unit_types]
        self._rules = [RuleEditor(random, _abilities(each, ours)) for each in ours]

        moves, restructures = (
            "positions" in changes and bool(self._plan.positions),
            "structure" in changes,
        )
        odds: dict[_Edit, float] = {
            self._move: 0.36 * moves,
            self._regroup: 0.08 * moves,
            self._retime: 0.08 * ("numbers" in changes and bool(self._design.keys)),
            self._retune: 0.10 * ("numbers" in changes),
            self._restructure: 0.32 * restructures,
            self._drill_all: 0.06 * restructures,
        }
        self._odds = {edit: share for edit, share in odds.items() if share}

        doctrine = first.fitted(first.controller("doctrine"), self._design, space.unit_types)
        self.seeds = [doctrine.values[0]]
        for rules, editor in zip(self._design.rules(self.seeds[0]), self._rules, strict=True):
            rules[:] = editor.usable(rules)
        for sentences in IMITATIONS.values() if restructures else ():
            self.seeds.append(self.seeds[0].copy())
            self._design.rules(self.seeds[-1])[:] = packed([rule_of(each) for each in sentences])

    def rule_counts(self, controllers: Values) -> npt.NDArray[np.int64]:
        counts: npt.NDArray[np.int64] = (self._design.rules(controllers)[..., BEHAVIOUR] > 0).sum(
            axis=(-2, -1)
        )
        return counts

    def changed(self, values: Values) -> Values:
        """In one respect."""
        values, odds = values.copy(), np.array([*self._odds.values()])
        if len(odds):
            [*self._odds][self._random.choice(len(odds), p=odds / odds.sum())](values)
        return values

    def rethought(self, values: Values) -> Values:
        """With a whole new plan, and often a new drill to go with it."""
        if self._regroup not in self._odds:
            return self.changed(values)
        self._regroup(values := values.copy())
        if self._drill_all in self._odds and self._random.random() < 0.5:
            self._drill_all(values)
        return values

    def crossed(self, first: Values, second: Values) -> Values:
        """Each type's rules come whole from one of the two."""
        child, takes = first.copy(), self._random.random(len(first)) < 0.5
        self._design.rules(child)[takes] = self._design.rules(second)[takes]
        _plan_of(child)[:] = self._plan.crossed(_plan_of(first), _plan_of(second))
        return child

    def _move(self, values: Values) -> None:
        row = int(self._random.choice(self._plan.positions))
        _plan_of(values)[:] = self._plan.moved(_plan_of(values), row)

    def _regroup(self, values: Values) -> None:
        _plan_of(values)[:] = self._plan.regrouped(_plan_of(values))

    def _retime(self, values: Values) -> None:
        _plan_of(values)[:] = self._plan.retuned(_plan_of(values))

    def _retune(self, values: Values) -> None:
        which, rules = int(self._random.integers(len(self._rules))), self._design.rules(values)
        rules[which] = self._rules[which].retuned(rules[which])

    def _restructure(self, values: Values) -> None:
        which, rules = int(self._random.integers(len(self._rules))), self._design.rules(values)
        rules[which] = self._rules[which].restructured(rules[which])

    def _drill_all(self, values: Values) -> None:
        """Some drills, such as an assault, pay only if every type takes them up at once."""
        rule = self._rules[self._random.integers(len(self._rules))].new_rule()
        for rules, editor in zip(self._design.rules(values), self._rules, strict=True):
            rules[:] = editor.usable(packed([rule, *rules]))


def _plan_of(values: Values) -> Values:
    return values[0, RULE_VALUES:].reshape(-1, CHOICE_VALUES)


def _abilities(unit_type: UnitType, force: Sequence[UnitType]) -> list[str]:
    """What it can offer a behaviour that `needs` something."""
    has_artillery = any(role_of(each) == "any artillery" for each in force)
    smoke = ["smoke" for weapon in unit_type.weapons if weapon.is_smoke]
    return [
        role_of(unit_type),
        unit_type.domain,
        *["artillery in the force"] * has_artillery,
        *smoke,
    ]


def _own_groups(scenario: Skirmish) -> list[tuple[int, str, str | None]]:
    return [(n, g.type, g.name) for n, g in enumerate(scenario.groups) if g.force == scenario.force]
