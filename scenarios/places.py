"""Reads a place as people type it: in map metres, as latitude and longitude, or in MGRS."""

import re
import unicodedata
from typing import NamedTuple

from opfor.bridge.dis.geodesy import geodetic_to_ecef
from opfor.bridge.dis.map_frame import MapFrame
from opfor.errors import OpforError
from opfor.scenarios.mgrs import MGRS, from_mgrs

_ON_EARTH = "latitude and longitude, such as 35.31N,116.52W, or MGRS, such as 11S NV 4364 0753."
_LONGEST = 100
_NEARBY_DEG = 2

# Word processors curl the marks of minutes and seconds, and maps print a true minus sign.
_PLAIN = str.maketrans(
    dict.fromkeys("°º˚'\"\u2032\u2033\u2018\u2019\u201c\u201d\u00b4:()[]", " ")
    | dict.fromkeys("\u2212\u2013", "-")
)
_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_PAIR = re.compile(rf"([-+]?{_NUMBER})(?: ?[,;] ?| )([-+]?{_NUMBER})")
_ANGLE = rf"(?P<{{}}>(?:\d+[ -]){{{{0,2}}}}{_NUMBER})"
_FIRST, _SECOND, _GAP = _ANGLE.format("first"), _ANGLE.format("second"), " ?[,;/]? ?"
_LETTERED = (
    re.compile(rf"{_FIRST} ?(?P<one>[NSEW]){_GAP}{_SECOND} ?(?P<other>[NSEW])"),
    re.compile(rf"(?P<one>[NSEW]) ?{_FIRST}{_GAP}(?P<other>[NSEW]) ?{_SECOND}"),
)


class Degrees(NamedTuple):
    latitude_deg: float
    longitude_deg: float

    def text(self, decimals: int) -> str:
        """Such as "35.31N,116.52W"."""
        north, east = "NS"[self.latitude_deg < 0], "EW"[self.longitude_deg < 0]
        return f"{abs(self[0]):.{decimals}f}{north},{abs(self[1]):.{decimals}f}{east}"

    def on_map(self, frame: MapFrame) -> "Metres":
        """To the centimetre, so that the maths library's last digits change nothing."""
        east_m, north_m, _ = frame.from_ecef(geodetic_to_ecef(*self, 0)).tolist()
        return Metres(round(east_m, 2) + 0.0, round(north_m, 2) + 0.0)


class Metres(NamedTuple):
    east_m: float
    north_m: float

    def on_map(self, frame: MapFrame) -> "Metres":
        return self

    @property
    def could_be_degrees(self) -> bool:
        has_decimals = self.east_m % 1 != 0 or self.north_m % 1 != 0
        return has_decimals and abs(self.east_m) <= 90 and abs(self.north_m) <= 180


class NotAPlace(OpforError):
    def __init__(self, text: str, cause: str) -> None:
        super().__init__(f'"{text[:_LONGEST]}" is not a place. {cause}')
        self.cause = cause


def parse_place(text: str, origin: Degrees | None = None) -> Degrees | Metres:
    """Two bare numbers are metres east and north, unless as degrees they are by the `origin`."""
    if not (pair := _PAIR.fullmatch(_tidied(text))) or "°" in text:
        return parse_degrees(text, f"Give EAST,NORTH in map metres, such as 500,-1200, {_ON_EARTH}")
    place = Metres(float(pair[1]), float(pair[2]))
    if origin and place.could_be_degrees:
        apart_deg = place[0] - origin[0], (place[1] - origin[1] + 180) % 360 - 180
        if max(map(abs, apart_deg)) < _NEARBY_DEG:
            return Degrees(*place)
    return place


def place_on_map(text: str, latitude_deg: float, longitude_deg: float) -> Metres:
    """On the map whose origin this is."""
    origin = Degrees(latitude_deg, longitude_deg)
    return parse_place(text, origin).on_map(MapFrame(*origin))


def parse_degrees(text: str, advice: str = f"Give {_ON_EARTH}") -> Degrees:
    """A place on the Earth. Two bare numbers are latitude and longitude."""
    tidy = _tidied(text)
    try:
        if found := MGRS.fullmatch(tidy):
            return Degrees(*from_mgrs(found))
        if found := _PAIR.fullmatch(tidy):
            place = Degrees(float(found[1]), float(found[2]))
        elif found := _LETTERED[0].fullmatch(tidy) or _LETTERED[1].fullmatch(tidy):
            place = _lettered({found["one"]: found["first"], found["other"]: found["second"]})
        else:
            raise ValueError(advice)
        if abs(place.latitude_deg) > 90 or abs(place.longitude_deg) > 180:
            raise ValueError("Latitude comes first and reaches 90 degrees, and longitude 180.")
    except ValueError as error:
        raise NotAPlace(text, str(error)) from None
    return place


def _tidied(text: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFKC", text.translate(_PLAIN)).upper().split())
    if "." not in tidy and re.search("[NSEW;]|, ", tidy) and len(re.findall(r"\d,\d", tidy)) == 2:
        tidy = re.sub(r"(?<=\d),(?=\d)", ".", tidy)  # decimal commas
    return tidy if len(tidy) <= _LONGEST else ""


def _lettered(angles: dict[str, str]) -> Degrees:
    found = []
    for letters, degree_digits in (("NS", 2), ("EW", 3)):
        if len(given := [letter for letter in letters if letter in angles]) != 1:
            raise ValueError("It needs one of N and S, and one of E and W.")
        angle_deg = _angle_deg(angles[given[0]], degree_digits)
        found.append(angle_deg if given[0] == letters[0] else -angle_deg)
    return Degrees(*found)


def _angle_deg(text: str, degree_digits: int) -> float:
    """Degrees, then any minutes and seconds: apart, or run together as in 352136N 1162812W."""
    together = re.fullmatch(rf"(\d{{{degree_digits}}})(\d\d)?(\d\d(?:\.\d*)?)", text)
    parts = [
        float(part) for part in (together.groups() if together else re.split("[ -]", text)) if part
    ]
    if any(part >= 60 for part in parts[1:]):
        raise ValueError("Minutes and seconds are below 60.")
    return sum(part / 60.0**index for index, part in enumerate(parts))
