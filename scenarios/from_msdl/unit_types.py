"""Guesses a type of the `modern` preset from a model's name or a symbol, and a unit's strength."""

import re
from typing import NamedTuple

from opfor.scenarios.noted_toml import Noted


class Role(NamedTuple):
    noun: str
    opposing: str  # the type that plays it
    friendly: str
    symbols: str  # a pattern for MIL-STD-2525B's battle dimension and function
    words: str  # and one for models and plain words
    platoon: int = 4  # how many are in one

    @property
    def flies(self) -> bool:
        return self.symbols.startswith("A")


# The first that fits is taken, so a narrower role stands before a wider one.
_ROLES = (
    Role("a drone", "orlan10", "orlan10", "AMFQ|AMHQ|GUCVU", "uav|uas|drone|orlan|mq ?\\d+", 2),
    Role(
        "a helicopter",
        "mi24",
        "ah64",
        "A[MC]H|GUCV",
        "helicopter|apache|hind|(ah|uh|mi|ka) ?\\d+",
    ),
    Role(
        "air defence", "sam", "sam", "GUCD|GEWMA|GEWA", "sam|stinger|manpads|zsu|sa ?\\d+|avenger"
    ),
    Role(
        "an anti-tank weapon",
        "atgm-team",
        "atgm-team",
        "GUCAA|GEWMT|GEWG|GEWT",
        "atgm|javelin|tow|kornet|konkurs|milan|at ?\\d+",
    ),
    Role("indirect fire", "mortar", "mortar", "GUCF|GEWO|GEWH|GEWX", "mortar|howitzer|m109|2s\\d+"),
    Role("a scout", "scout", "scout", "GUCR", "scout|recce|recon|reconnaissance|brdm"),
    Role(
        "a fighting vehicle",
        "bmp2",
        "m2a2",
        "GUCIZ|GUCII|GEVA(?!T)",
        "ifv|apc|cfv|bradley|bmp|btr|bmd|m[23]a\\d|m113|stryker|warrior|marder|cv ?90",
    ),
    Role(
        "a tank",
        "t72",
        "m1a2",
        "GUCA|GEVAT",
        "tank|mbt|abrams|m1a\\d|m1|t ?(55|62|64|72|80|90)|leopard|challenger|leclerc",
    ),
    Role("infantry", "rifleman", "rifleman", "GUCI|GEWR|F", "rifleman|soldier|infantry", 30),
    Role(
        "a truck",
        "ural",
        "m1083",
        "GUS|GUU|GUCE|GUH|GEV",
        "truck|lorry|jeep|hmmwv|ural|kamaz|m1083|fmtv|hemtt",
    ),
    Role("a merchant ship", "cargo-ship", "cargo-ship", "S[NX]", "freighter|merchant", 1),
    Role("a warship", "type022", "patrol-ship", "S", "corvette|frigate|destroyer|patrol boat", 1),
)
# A model that the preset has keeps its type, on whichever side it is.
_MODELS = {
    "m1a2": "abrams|m1a\\d",
    "m2a2": "bradley|m[23]a\\d",
    "t72": "t ?(55|62|64|72|80|90)",
    "bmp2": "bmp",
    "mi24": "hind|mi ?(24|35)",
    "ah64": "apache|ah ?64",
    "ural": "ural",
    "m1083": "m1083",
}
_SIZES = "team squad section platoon company battalion regiment brigade division corps army"
_ECHELONS = dict(zip("ABCDEFGHIJK", _SIZES.split(), strict=True))  # by a symbol's letter
_SYNONYMS = {"crew": "team", "detachment": "platoon", "battery": "company", "troop": "company"}
_SYNONYMS |= {"squadron": "battalion", "group": "regiment"}
_PLATOONS = {"team": 0.14, "squad": 0.3, "section": 0.5, "platoon": 1, "company": 3, "battalion": 9}


def type_for(force: str, symbol: str, model: str, name: str) -> tuple[Noted, Role] | None:
    """From the model if that is known, or else the symbol, or else the name."""
    function = symbol[2:3].upper() + symbol[4:10].upper()
    clues = [
        (model, f'"{model}"', [role for role in _ROLES if _mentions(model, role.words)]),
        ("", f"symbol {symbol}", [role for role in _ROLES if re.match(role.symbols, function)]),
        (name, "its name", [role for role in _ROLES if _mentions(name, role.words)]),
    ]
    for text, clue, roles in clues:
        for role in roles:
            usual = role.opposing if force == "opposing" else role.friendly
            nearest = next((key for key, words in _MODELS.items() if _mentions(text, words)), usual)
            return Noted(nearest, f"{clue} is taken for {role.noun}, and played as {nearest}"), role
    return None


def strength(role: Role, symbol: str, echelon: str) -> Noted:
    """Of a unit that lists no equipment."""
    size = echelon.lower().replace("_", " ") or _ECHELONS.get(symbol[11:12].upper(), "")
    platoons = _PLATOONS.get(_SYNONYMS.get(size, size))
    if platoons is None:
        what = f"a {size} with no parts is taken for its staff" if size else "it has no echelon"
        return Noted(role.platoon, f"{what}, so it has a platoon's {role.platoon}")
    count = max(round(platoons * role.platoon), 1)
    return Noted(count, f"a {size} that lists no equipment is given {count}")


def _mentions(text: str, words: str) -> bool:
    """As a word, or with a variant's letter or number after it."""
    plain = re.sub(r"[-_/]", " ", text.lower())
    return bool(re.search(rf"\b(?:{words})(?:s?(?![a-z0-9])|(?<=\d)[a-z]|(?<=[a-z])\d)", plain))
