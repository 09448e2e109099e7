"""`scenario from-msdl`."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from opfor.bridge.dis.geodesy import geodetic_to_ecef
from opfor.bridge.dis.map_frame import middlemost
from opfor.bridge.overwriting import refuse_existing, written_whole
from opfor.errors import OpforError, suggest
from opfor.scenarios.from_capture.kinds import FIGHTING_FORCES, PRESET
from opfor.scenarios.from_msdl.elements import Flaw, read_elements
from opfor.scenarios.from_msdl.order_of_battle import OrderOfBattle, Piece
from opfor.scenarios.noted_toml import Noted, table_text
from opfor.scenarios.schema.base import tidy_word
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.units import FORCE_NUMBERS, MAX_UNITS
from opfor.scenarios.toml_file import MAX_FILE_BYTES, TomlFile

REACH_M = 200_000  # from the middle of the forces: whatever is further is in another battle
_OPENING = """\
# Made by `opfor scenario from-msdl`. Each "guess" is for you to check.
# MSDL gives no ground and no orders: add [terrain], and routes or an [objective].
# After editing it, run `opfor scenario check` on it."""


@dataclass(frozen=True)
class Imported:
    scenario: Path
    units: dict[str, int]  # by force
    guesses: list[str]
    left_out: list[str]


def scenario_from_msdl(
    file: str | Path,
    out: str | Path,
    *,
    force: str = "opposing",
    opposing: str | Sequence[str] = (),
    friendly: str | Sequence[str] = (),
    overwrite: bool = False,
) -> Imported:
    """Write a scenario with the sides, units, equipment and places of an MSDL file.

    `force` is the one that opfor plays. `opposing` and `friendly` name the file's sides, which
    are otherwise guessed.
    """
    path = Path(out)
    if force not in FIGHTING_FORCES:
        raise OpforError(f'"{force}" is not a force. {suggest(force, FIGHTING_FORCES)}')
    if path.exists() and path.samefile(file):
        raise OpforError(f"{path}: this is the file being read. Write to another.")
    refuse_existing(path, overwrite)
    chosen = {
        key: [names] if isinstance(names, str) else names
        for key, names in zip(FIGHTING_FORCES, (opposing, friendly), strict=True)
    }
    with open(file, "rb") as opened:
        text, imported = convert(opened, str(file), path, force, chosen)
    with written_whole(path, overwrite) as written:
        written.write(text.encode())
    return imported


def convert(
    file: BinaryIO, name: str, out: Path, force: str, chosen: Mapping[str, Sequence[str]]
) -> tuple[str, Imported]:
    """The text of a valid scenario, and what to say of it."""
    try:
        root = read_elements(file, name)
        if root.tag != "MilitaryScenario":
            raise Flaw(root.line, f"not MSDL, which has <MilitaryScenario>, not <{root.tag[:50]}>.")
        order = OrderOfBattle(root, chosen)
        pieces = _in_one_battle(list(order.pieces()), order)
    except Flaw as flaw:
        raise OpforError(f"{name}, {flaw}") from None
    units = Counter[str]()
    for piece in pieces:
        units[piece.values["force"].value] += piece.values["count"].value
    guesses = list(dict.fromkeys(f"{note}." for _, note in order.forces.values() if note))
    if not units[force]:
        advice = f"Name its side with --{force}." if units else "It places no unit or equipment."
        details = "".join(f"\n  {each}" for each in [*guesses, *order.left_out][:10])
        raise OpforError(f"{name}: no {force} unit is there for opfor to play. {advice}{details}")
    if units.total() > MAX_UNITS:
        raise OpforError(f"{name}: makes {units.total():,} units. The limit is {MAX_UNITS:,}.")

    top = {"format": 1, "description": root.text("ScenarioID/name"), "force": force}
    top |= {"controller": "tactics", "opponent": "doctrine", "preset": PRESET}
    remarks = [*(f"# guess: {each}" for each in guesses), *(f"# {each}" for each in order.left_out)]
    parts = [
        table_text(_OPENING, {key: Noted(each) for key, each in top.items()}),
        "\n".join(remarks),
    ]
    for piece, called in zip(pieces, _distinct_names(pieces), strict=True):
        values = {"name": called} | piece.values
        guesses += [f'line {piece.line}: "{piece.name}": {n}.' for _, n in values.values() if n]
        noted = {
            key: Noted(value, note and f"guess: {note}") for key, (value, note) in values.items()
        }
        parts.append(table_text("[[groups]]", noted))
    text = "\n\n".join(filter(None, parts)) + "\n"
    if len(text) > MAX_FILE_BYTES:
        raise OpforError(f"{name}: its {len(pieces):,} groups are more than a scenario can hold.")
    TomlFile(out, text, tomllib.loads(text)).parse(Skirmish)
    return text, Imported(out, dict(units), guesses, order.left_out)


def _in_one_battle(pieces: list[Piece], order: OrderOfBattle) -> list[Piece]:
    if not pieces:
        return []
    latitudes_deg, longitudes_deg = np.transpose([piece.place for piece in pieces])
    places_m = geodetic_to_ecef(latitudes_deg, longitudes_deg, 0)
    middle = middlemost(places_m)
    away_m = np.linalg.norm(places_m - places_m[middle], axis=1).tolist()
    for piece, its_m in zip(pieces, away_m, strict=True):
        if its_m > REACH_M:
            why = f'it is {its_m / 1000:,.0f} km from "{pieces[middle].name}" and the rest'
            order.leave_out(piece.name, piece.line, why)
    return [piece for piece, its_m in zip(pieces, away_m, strict=True) if its_m <= REACH_M]


def _distinct_names(pieces: Sequence[Piece]) -> Iterator[Noted]:
    """An order goes to every group of a name, so no two may share one."""
    taken = Counter(FORCE_NUMBERS.keys())
    for piece in pieces:
        name = stem = piece.name or piece.values["type"].value.upper()
        while tidy_word(name) in taken:
            taken[tidy_word(stem)] += 1
            name = f"{stem}.{taken[tidy_word(stem)]}"
        taken[tidy_word(name)] = 1
        yield Noted(name, f'its name is taken, so it is called "{name}"' * (name != stem))
