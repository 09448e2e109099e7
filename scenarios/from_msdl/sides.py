"""Which of DIS's forces each of MSDL's sides is. MSDL says only who is hostile to whom."""

import re
from collections.abc import Mapping, Sequence

from opfor.errors import OpforError, suggest
from opfor.scenarios.from_msdl.elements import Element
from opfor.scenarios.noted_toml import Noted

_NAMES = {
    "neutral": r"neutr|\bcivil|\bwhite\b|\bgreen\b",
    "opposing": r"hostil|op+for|oppos|enemy|threat|\bred(for)?\b",
    "friendly": r"friend|\bblue?(for)?\b|\bown\b|coalition|\bnato\b",
}
_ENEMY_OF = {"friendly": "opposing", "opposing": "friendly"}
_HOSTILE, _FRIENDLY = ("HO", "AHO", "SUSPCT", "FAKER", "JOKER"), ("FR", "AFR")
_MOST_STEPS = 64  # of allegiance or association


def handle_of(element: Element, path: str = "ObjectHandle") -> str:
    return element.text(path).lower()


def forces_of(root: Element, chosen: Mapping[str, Sequence[str]]) -> dict[str, Noted]:
    """By handle, each with a note if it is a guess. `chosen` names sides for some forces."""
    every = {handle_of(each): each for each in root.all("ForceSides/ForceSide")}
    names = {handle: each.text("ForceSideName") for handle, each in every.items()}
    above = {handle: handle_of(each, "AllegianceHandle") for handle, each in every.items()}
    sides = [handle for handle in every if above[handle] == handle or above[handle] not in every]
    ties = [
        (handle, other, tie.text("Relationship").upper())
        for handle in sides
        for tie in every[handle].all("Associations/Association")
        if (other := handle_of(tie, "AffiliateHandle")) in every
    ]
    forces = _as_chosen(names, chosen)

    def guess(side: str, force: str, why: str) -> None:
        forces.setdefault(side, Noted(force, f'side "{names[side]}" is taken as {force}, {why}'))

    def follow_ties() -> None:
        for one, other, relationship in ties:
            for side, known in ((one, other), (other, one)):
                if known in forces and (force := forces[known].value) in _ENEMY_OF:
                    if relationship in _HOSTILE:
                        guess(side, _ENEMY_OF[force], f'being hostile to "{names[known]}"')
                    elif relationship in _FRIENDLY:
                        guess(side, force, f'being a friend of "{names[known]}"')

    follow_ties()  # what the user chose outranks a name
    for side in sides:
        for force, pattern in _NAMES.items():
            if re.search(pattern, names[side].replace("_", " "), re.IGNORECASE):
                guess(side, force, "by its name")
    if not any(each.value in _ENEMY_OF for each in forces.values()):
        if at_war := [side for side, _, relationship in ties if relationship in _HOSTILE]:
            guess(at_war[0], "friendly", "being the first that has an enemy")
        for side, force in zip(() if at_war else sides, _ENEMY_OF, strict=False):
            guess(side, force, "by its order in the file")
    for _ in range(min(len(sides), _MOST_STEPS)):
        follow_ties()
    for side in sides:
        guess(side, "neutral", "having no friend or enemy in the fight")
    for _ in range(min(len(every), _MOST_STEPS)):
        forces |= {h: forces[up] for h, up in above.items() if h not in forces and up in forces}
    return forces


def _as_chosen(names: Mapping[str, str], chosen: Mapping[str, Sequence[str]]) -> dict[str, Noted]:
    forces: dict[str, Noted] = {}
    for force, wanted in chosen.items():
        for name in wanted:
            tidy = " ".join(name.casefold().split())
            if not (named := [handle for handle, its in names.items() if its.casefold() == tidy]):
                advice = suggest(name, names.values())
                raise OpforError(f'--{force} "{name}" is not a side in this file. {advice}')
            if any(forces.get(handle, Noted(force)).value != force for handle in named):
                raise OpforError(f'"{name}" cannot be both friendly and opposing.')
            forces |= dict.fromkeys(named, Noted(force))
    return forces
