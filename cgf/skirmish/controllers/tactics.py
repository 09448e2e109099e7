"""`tactics`: a short list of rules for each unit type, and a plan within the scenario's orders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import tomlkit
import tomlkit.items
from pydantic import Field, model_validator

from opfor.cgf.controller import Candidates, Controller, Parameter, Values
from opfor.cgf.skirmish.controllers.design import SkirmishDesign
from opfor.cgf.skirmish.plans.freedoms import APPROACH, Freedom, Key
from opfor.cgf.skirmish.state.intent import Fields
from opfor.cgf.skirmish.state.plans import Choices
from opfor.cgf.skirmish.tactics.conditions import CONDITIONS
from opfor.cgf.skirmish.tactics.rule_list import follow_rules
from opfor.cgf.skirmish.tactics.sentences import natural, rule_of, sentence_of
from opfor.cgf.skirmish.tactics.terms import BEHAVIOUR, MOST_RULES, RULE_WIDTH
from opfor.cgf.skirmish.tactics.vocabulary import BEHAVIOURS
from opfor.scenarios.schema.base import AnyCase, NotNegative, Problem, Section, Share, Whole, Word
from opfor.scenarios.schema.orders import RANGED
from opfor.scenarios.schema.terrain import Point
from opfor.scenarios.schema.units import UnitType
from opfor.scenarios.toml_file import TomlFile

RULE_VALUES = MOST_RULES * RULE_WIDTH
CHOICE_VALUES = len(Choices.columns)
ROLES = ("any aircraft", "any artillery", "any soldier", "any unarmed")
_FIELDS = (46_000, 0.6, 40_000, 1.5)  # for the papers' plain, where nothing is driven
_FAR_M = 1e6
_UNSAID = (("group", ""), ("nth", 1))
_Chosen = Literal[
    "defend", "fall-back", "attack", "advance", "approach", "harass", "at_s", "losses", "radius_m"
]


def role_of(unit_type: UnitType) -> str:
    """A file's set of this name serves the types that it does not name."""
    if unit_type.weapon is None:
        return "any unarmed"
    if unit_type.domain == "air":
        return "any aircraft"
    if unit_type.weapon.flight == "indirect":
        return "any artillery"
    return "any soldier" if unit_type.moves_by == "foot" else ""


class _Rules(Section):
    rules: Annotated[list[Annotated[str, Field(max_length=400)]], Field(max_length=MOST_RULES)]


class _Entry(Section):
    """A group's position, or the number chosen for a trigger."""

    group: Word = ""
    order: Annotated[_Chosen, AnyCase]  # its verb; for a trigger, the name of the number
    nth: Annotated[Whole, Field(ge=1)] = 1
    place_m: Point | None = None
    watch_m: Point | None = None
    opens_fire_at: Share = 1
    number: NotNegative = 0

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if self.order not in RANGED and not (self.group and self.place_m):
            raise Problem(
                ("place_m" if self.group else "group",), "is missing. A position needs it."
            )
        if self.order in RANGED and (self.group or self.place_m):
            cause = "does not go with a trigger's number. `nth` says which order of the file."
            raise Problem(("group" if self.group else "place_m",), cause)
        if self.order not in ("defend", APPROACH) and "number" not in self.model_fields_set:
            raise Problem(("number",), f'is missing, and "{self.order}" needs it.')
        return self


class _Plan(Section):
    plan: Annotated[list[_Entry], Field(max_length=5000)] = Field(default_factory=list)

    @model_validator(mode="after")
    def _says_each_once(self) -> Self:
        seen = set[Key]()
        for index, each in enumerate(self.plan):
            if (key := Key(each.group, each.order, each.nth)) in seen:
                cause = "is planned twice. Give a later position its `nth`, such as 2."
                raise Problem(("plan", index, "order"), cause)
            seen.add(key)
        return self


@dataclass(frozen=True)
class TacticsDesign(SkirmishDesign):
    """A set of values is the rules and then the plan, which only the first set's counts for."""

    keys: tuple[Key, ...]

    @classmethod
    def of(cls, keys: Sequence[Key], freedoms: Sequence[Freedom] = ()) -> Self:
        """With their freedoms, the choices get the ranges that a search keeps to."""
        codes = (len(CONDITIONS), 0, len(CONDITIONS), 0, len(BEHAVIOURS), 0, 0)
        parameters = [
            Parameter(f"rule_{rule + 1}_{place}", 0, max(count - 1, 1), 5, "", "", whole=count > 0)
            for rule in range(MOST_RULES)
            for place, count in enumerate(codes)
        ]
        for index in range(len(keys)):
            free = (
                freedoms[index]
                if freedoms
                else Freedom(keys[index], "", 0, 0, 0, 0, _FAR_M, 0, _FAR_M)
            )
            across, along = (
                (middle - free.radius_m - 1, middle + free.radius_m + 1)
                for middle in (free.east_m, free.north_m)
            )
            watched = [(least - 4000, most + 4000) for least, most in (across, along)]
            spans = [(0, 1), across, along, *watched, (0, 1), (free.least, free.most + 1e-3)]
            parameters += [
                Parameter(
                    f"choice_{index + 1}_{name}",
                    *span,
                    1 if name == "is_made" else 6,
                    "",
                    "",
                    whole=name == "is_made",
                )
                for name, span in zip(Choices.names(), spans, strict=True)
            ]
        return cls("tactics", tuple(parameters), Fields, follow_rules, tuple(keys))

    def rules(self, values: Values) -> Values:
        """A view, with an axis for the rules and one for their numbers."""
        return values[..., :RULE_VALUES].reshape(*values.shape[:-1], MOST_RULES, RULE_WIDTH)

    def plans(self, candidates: Candidates) -> Values:
        """A view by candidate, key, and column of `Choices`."""
        return candidates.values[:, 0, RULE_VALUES:].reshape(
            len(candidates), len(self.keys), CHOICE_VALUES
        )

    def settings(self, values: Values) -> Values:
        fields = np.broadcast_to(_FIELDS, (*values.shape[:-1], len(_FIELDS)))
        return np.concatenate(
            [fields, natural(self.rules(values)).reshape(*values.shape[:-1], -1)], -1
        )

    def shaped_like(self, file: TomlFile) -> Self:
        return self.of([Key(each.group, each.order, each.nth) for each in _entries(file)])

    def read(self, file: TomlFile, keys: Sequence[str], defaults: Values | None) -> Values:
        values = np.zeros(len(self.parameters))
        for index, sentence in enumerate(file.parse(_Rules, *keys).rules):
            try:
                self.rules(values)[index] = rule_of(sentence)
            except ValueError as error:
                raise file.error((*keys, "rules", index), str(error)) from None
        if defaults is None and self.keys:
            values[RULE_VALUES:] = np.ravel(
                [
                    (
                        1,
                        *(each.place_m or (0, 0)),
                        *(each.watch_m or each.place_m or (0, 0)),
                        each.opens_fire_at,
                        each.number,
                    )
                    for each in _entries(file)
                ]
            )
        return values

    def write(self, values: Values) -> tomlkit.items.Table:
        sentences = tomlkit.array().multiline(True)
        sentences.extend(sentence_of(rule) for rule in self.rules(values) if rule[BEHAVIOUR])
        return tomlkit.table().add("rules", sentences)

    def plan_tables(self, values: Values) -> list[dict[str, Any]]:
        tables = []
        for key, choice in zip(
            self.keys, values[RULE_VALUES:].reshape(-1, CHOICE_VALUES).tolist(), strict=True
        ):
            is_made, east_m, north_m, watch_east_m, watch_north_m, opens, number = (
                _short(each) for each in choice
            )
            table: dict[str, Any] = key._asdict()
            if key.group:
                table |= {"place_m": [east_m, north_m]}
            if key.group and key.order != APPROACH:
                table |= {"watch_m": [watch_east_m, watch_north_m], "opens_fire_at": opens}
            table |= {} if key.order in ("defend", APPROACH) else {"number": number}
            tables += (
                [{name: value for name, value in table.items() if (name, value) not in _UNSAID}]
                if is_made
                else []
            )
        return tables

    def fitted(self, controller: Controller, unit_types: Sequence[str]) -> Controller:
        """Another's rules, and as much of its plan as this design has a place for."""
        assert isinstance(controller.design, TacticsDesign)
        values = np.zeros((1, len(unit_types), len(self.parameters)))
        sets = [controller.set_for(name) for name in unit_types]
        values[0, :, :RULE_VALUES] = controller.values[0, sets, :RULE_VALUES]
        fitted = replace(controller, design=self, unit_types=tuple(unit_types), values=values)
        planned = dict(
            zip(controller.design.keys, controller.design.plans(controller)[0], strict=True)
        )
        for row, key in enumerate(self.keys):
            self.plans(fitted)[0, row] = planned.get(key, 0)
        return fitted


def _entries(file: TomlFile) -> list[_Entry]:
    return replace(file, data={"plan": file.data.get("plan", [])}).parse(_Plan).plan


def _short(value: float) -> float:
    """The shortest decimal that gives the kernel the same float32."""
    return int(value) if value.is_integer() else float(str(np.float32(value)))


DESIGN = TacticsDesign.of(())  # files and scenarios reshape it
