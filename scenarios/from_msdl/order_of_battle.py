"""Turns MSDL's units and equipment into groups, with a note of each guess."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from opfor.scenarios.from_msdl.elements import Element, Flaw
from opfor.scenarios.from_msdl.locations import read_location
from opfor.scenarios.from_msdl.sides import forces_of, handle_of
from opfor.scenarios.from_msdl.unit_types import strength, type_for
from opfor.scenarios.noted_toml import Noted, Table
from opfor.scenarios.places import Degrees
from opfor.scenarios.schema.units import MAX_UNITS

_LONGEST_CHAIN = 64  # of command
_OWNERS = (
    "Relations/ForceRelation/ForceRelationData/CommandRelation/CommandingSuperiorHandle",
    "Relations/ForceRelation/ForceRelationData/ForceSideHandle",
    "Relations/HoldingOrganization/OwnerData/UnitOwnerHandle",
    "Relations/HoldingOrganization/OwnerData/ForceOwnerHandle",
    "Relations/OrganicSuperiorHandle",
    "Relations/OrganicRelation/OrganicRelationData/OrganicSuperiorHandle",
    "Relations/OrganicRelation/OrganicRelationData/OrganicForceSideHandle",
)
_FORMATIONS = {"COLUMN": "column", "STAGGERED_COLUMN": "column", "LINE": "line", "WEDGE": "wedge"}
_LONGEST_LINE = 12  # more than this, with no formation given, stand in a block


@dataclass(frozen=True)
class Piece:
    """A unit or an item of equipment that can be played."""

    name: str
    line: int
    place: Degrees
    values: Table


class OrderOfBattle:
    def __init__(self, root: Element, chosen: Mapping[str, Sequence[str]]) -> None:
        self.left_out: list[str] = []
        self.forces = forces_of(root, chosen)
        self._units = list(root.all("Organizations/Units/Unit"))
        self._items = list(root.all("Organizations/Equipment/EquipmentItem"))
        self._unit_of: dict[str, Element] = {}
        for unit in self._units:
            handle = handle_of(unit)
            if handle and (first := self._unit_of.setdefault(handle, unit)) is not unit:
                raise Flaw(unit.line, f"this unit has the ObjectHandle of line {first.line}'s.")
        self._owner_of = {each: self._owner(each) for each in (*self._units, *self._items)}

    def pieces(self) -> Iterator[Piece]:
        """A unit that has subordinates or equipment is played by those."""
        owners = set(self._owner_of.values())
        bare = [unit for unit in self._units if (handle_of(unit) or None) not in owners]
        for element in (*bare, *self._items):
            if piece := self._piece(element):
                yield piece

    def leave_out(self, name: str, line: int, why: str) -> None:
        self.left_out.append(f'line {line}: "{name}" is left out: {why}.')

    def _owner(self, element: Element) -> str:
        handles = filter(None, (handle_of(element, path) for path in _OWNERS))
        return next((each for each in handles if each in self._unit_of or each in self.forces), "")

    def _chain(self, element: Element) -> list[Element]:
        """Itself, and then each superior."""
        chain = [element]
        while superior := self._unit_of.get(self._owner_of[chain[-1]]):
            chain.append(superior)
            if len(chain) > _LONGEST_CHAIN:
                cause = f"its chain of command is a loop, or has more than {_LONGEST_CHAIN} links."
                raise Flaw(element.line, cause)
        return chain

    def _piece(self, element: Element) -> Piece | None:
        name, symbol = element.text("Name"), element.text("SymbolIdentifier")
        model, chain = element.text("EquipmentSymbolModifiers/EquipmentType"), self._chain(element)
        force = self.forces.get(self._owner_of[chain[-1]])
        located = next(((each, at) for each in chain if (at := read_location(each))), None)
        typed = force and type_for(force.value, symbol, model, name)
        if not (force and located and typed):
            why = f"opfor has no type like {model or symbol or 'it'}"
            why = why if located else "neither it nor a superior has a location"
            self.leave_out(
                name, element.line, why if force else "it belongs to no side in the file"
            )
            return None
        (placed, (place, height_m)), (unit_type, role) = located, typed
        if element.tag == "Unit":
            count = strength(role, symbol, element.text("UnitSymbolModifiers/Echelon"))
        else:
            count = Noted(int(element.number("EquipmentSymbolModifiers/Quantity", 0, MAX_UNITS, 1)))
        if not count.value:
            self.leave_out(name, element.line, "its Quantity is 0")
            return None
        borrowed = f'it has no location, so it stands with "{placed.text("Name")}"'
        values = {
            "force": Noted(force.value),
            "type": unit_type,
            "count": count,
            "at": Noted(place.text(6), borrowed * (placed is not element)),
            **_heading(chain),
            **_formation(element, count.value),
        }
        if role.flies and height_m > 0:
            values["up_m"] = Noted(
                round(height_m), "its height above ground that is taken as level"
            )
        return Piece(name, element.line, place, values)


def _heading(chain: Sequence[Element]) -> Table:
    for element in chain:
        for tag in ("DirectionOfMovement", "OwnFormation/FormationOrientation"):
            if element.text(path := f"Disposition/{tag}"):
                return {"heading_deg": Noted(round(element.number(path, -360, 360)) % 360)}
    return {"heading_deg": Noted(0, "it has no direction, so it faces north")}


def _formation(element: Element, count: int) -> Table:
    if count == 1:
        return {}
    given = element.text("Disposition/OwnFormation/FormationData/GroundFormationType").upper()
    if given in _FORMATIONS:
        return {"formation": Noted(_FORMATIONS[given])}
    formation = "block" if count > _LONGEST_LINE else "line"
    why = f"opfor has no {given.lower()}" if given else "it has no formation"
    return {"formation": Noted(formation, f"{why}, so it stands in a {formation}")}
