"""The unit types of a recording, each value with its source."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from opfor.bridge.dis.names import describe_entity_type
from opfor.bridge.recording.entities import Entity
from opfor.scenarios.from_capture.kinds import FIGHTING_FORCES, Kind, ready_made_types
from opfor.scenarios.from_capture.mobility import estimate_mobility
from opfor.scenarios.from_capture.weapons import WeaponEvidence
from opfor.scenarios.noted_toml import Noted, Table, table_text
from opfor.words import counted

_SEES_FURTHER = 1.5  # than it shot, since what is at the edge of sight takes long to find


@dataclass(frozen=True)
class EstimatedType:
    name: str
    remark: str
    values: Table
    weapons: list[Table]

    def text(self) -> str:
        """Weapons of which nothing was learned are inherited."""
        parts = [table_text(f"# {self.remark}\n[unit_types.{self.name}]", self.values)]
        if any(value.note for weapon in self.weapons for value in weapon.values()):
            parts += [table_text(f"[[unit_types.{self.name}.weapons]]", w) for w in self.weapons]
        return "\n\n".join(parts)


class Evidence:
    """A whole recording, from which every scenario that is cut from it takes its values."""

    def __init__(self, entities: Sequence[Entity]) -> None:
        members = defaultdict(list)
        for entity in entities:
            members[Kind(entity.force, entity.entity_type)].append(entity)
        self._members, self._weapons = dict(members), WeaponEvidence(members)
        self._estimates: dict[Kind, tuple[Table, list[Table]]] = {}

    def unit_types(self, kinds: Collection[Kind]) -> dict[Kind, EstimatedType]:
        types, taken = dict[Kind, EstimatedType](), set(ready_made_types())
        for kind in kinds:
            described = describe_entity_type(kind.entity_type)
            members = self._members.get(kind, [])
            source = f"from {counted(len(members), 'recorded unit')}" if members else "added"
            if kind not in self._estimates:
                self._estimates[kind] = self._estimate(kind, members)
            taken.add(name := _new_name(described, kind.force, taken))
            remark = f"{kind.force.capitalize()} {described}, {source}."
            types[kind] = EstimatedType(name, remark, *self._estimates[kind])
        return types

    def _estimate(self, kind: Kind, members: Sequence[Entity]) -> tuple[Table, list[Table]]:
        source = "the preset's nearest type" if kind.is_recognised else "a default type"
        values = {
            "entity_type": Noted(".".join(map(str, kind.entity_type))),
            "like": Noted(kind.like, f"{source}, which supplies any value left out"),
        }
        values |= estimate_mobility(kind, members) if members else {}
        if kind.force not in FIGHTING_FORCES:
            return values | {"weapon": Noted(False, "only the two sides fight")}, []
        if not (weapons := self._weapons.estimate(kind)):
            return values | {"weapon": Noted(False, "an unarmed class, and it never fired")}, []
        return values | _senses(kind, weapons), weapons


def _senses(kind: Kind, weapons: Sequence[Table]) -> Table:
    """Others see for indirect fire."""
    aimed = (each["range_m"] for each in weapons if each.get("flight", ("",))[0] != "indirect")
    longest_m = max((value for value, note in aimed if note.startswith("recorded")), default=0)
    if longest_m <= max((each.range_m for each in kind.usual.weapons), default=0):
        return {}
    reach = Noted(_SEES_FURTHER * longest_m, f"assumed: {_SEES_FURTHER} times its longest shot")
    keys = "detection_range_m", "seek_range_m"
    return {key: reach for key in keys if reach.value > getattr(kind.usual, key)}


def _new_name(described: str, force: str, taken: Collection[str]) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", described.lower()).strip("-")
    offers = name, f"{force}-{name}", *(f"{force}-{name}-{n + 2}" for n in range(len(taken)))
    return next(offer for offer in offers if offer not in taken)
