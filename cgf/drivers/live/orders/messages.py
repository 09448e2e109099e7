"""What an instructor asks of a running `inject`, and what it answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, TypeAdapter

from opfor.errors import OpforError, suggest
from opfor.scenarios.schema.base import Positive, Section, Whole, Word
from opfor.scenarios.schema.orders import ROUTED, SHELLING, Names, Verb
from opfor.scenarios.schema.terrain import Point
from opfor.scenarios.toml_file import TomlFile

UMPIRING, SAVING = ("teleport", "repair", "resupply", "remove"), ("save", "restore")
VERBS = (*get_args(Verb), *UMPIRING, *SAVING, "difficulty", "bookmark")
MAX_PLACES = 1000
_MOST_POSITIONS = 20  # to fall back through, since each is surveyed between two ticks
_WITH_AREA = ("defend", *SHELLING)

_Points = Annotated[list[Point], Field(max_length=MAX_PLACES)]
Pair = tuple[float, float]
Giver = Literal["command", "map", "scenario", "objective", "group"]

_JSON_OBJECT = TypeAdapter(dict[str, Any])


class Request(Section):
    """An order as it is typed or clicked."""

    order: Word
    group: Annotated[Names, Field(max_length=1000)] = Field(default_factory=list)
    places_m: _Points = Field(default_factory=list)  # east and north
    places_deg: _Points = Field(default_factory=list)  # latitude and longitude
    radius_m: Positive | None = None
    rounds: Annotated[Whole, Field(ge=1, le=1000)] | None = None
    speed_mps: Positive | None = None
    speed_kmh: Positive | None = None  # instead; it is answered in the unit that it came in
    controller: Annotated[str, Field(min_length=1, max_length=1000)] | None = None
    difficulty: Annotated[Whole, Field(ge=1, le=5)] | None = None
    text: Annotated[str, Field(max_length=1000)] | None = None  # of a bookmark
    file: Annotated[str, Field(min_length=1, max_length=4000, pattern="^[^\\x00]*$")] | None = None
    overwrite: bool = False
    void_at_s: float | None = None  # by this machine's `time.monotonic`: its giver stops waiting


class Enquiry(Section):
    log_from: Annotated[int, Field(ge=0)] = 0
    entity: int | None = None  # the number of one of our entities


@dataclass(frozen=True)
class LogEntry:
    """An order with what came of it, or an arrival."""

    simulated_s: float
    by: Giver
    refused: bool
    units: int
    text: str
    order: dict[str, Any]  # in the keys of a scenario's [[orders]]; empty if none was given

    def __str__(self) -> str:
        return f"{self.simulated_s:,.1f} s, {self.by}: {self.text}"


@dataclass(frozen=True)
class GroupState:
    """All the units that answer to one name. Its orders are those of the first that lives."""

    name: str  # with its force in front, if both forces are played and have that name
    force: str
    type: str
    entities: list[tuple[int, int]]  # the first and last of each run of entity numbers
    alive: int
    waiting: int  # to arrive
    units: int
    order: str
    special_orders: list[str]  # those that not every group can obey, such as "smoke"
    holds_fire: bool
    controller: str
    centre_m: Pair | None
    centre_deg: Pair | None
    route_deg: list[Pair]  # what is left of it, or all of a patrol's
    area_deg: Pair | None  # the centre of the circle that it defends
    radius_m: float | None


@dataclass(frozen=True)
class Conduct:
    """What one unit is doing, and why."""

    entity: int
    group: str
    order: str
    rule: str
    target: str | None  # "site:application:entity"
    target_range_m: float | None


@dataclass(frozen=True)
class Saved:
    """A checkpoint that this run has made."""

    file: str
    simulated_s: float
    automatic: bool


@dataclass(frozen=True)
class Situation:
    simulated_s: float
    frozen: bool
    exercise: int
    identifiers: str  # "site:application"
    force: str  # which gets an order that names no group
    objective: str
    corners_deg: list[Pair]  # of the scenario's map
    controllers: list[str]  # some that it could change to
    groups: list[GroupState]
    unlisted_groups: int
    log: list[LogEntry]
    conduct: Conduct | None
    checkpoints: list[Saved] | None = None  # oldest first; None if it cannot be saved


def read_request(body: bytes) -> Request:
    """Raises an OpforError that says what is wrong with it."""
    try:
        fields = _JSON_OBJECT.validate_json(body)
    except ValueError:
        raise OpforError("An order is a JSON object.") from None
    request = TomlFile(Path("order"), "", fields).parse(Request)
    verb, places = request.order, request.places_m + request.places_deg
    if verb not in VERBS:
        raise OpforError(f'"{verb}" is not an order. {suggest(verb, VERBS)}')
    if request.places_m and request.places_deg:
        raise OpforError("Give every place in metres, or every place in degrees.")
    if request.speed_mps and request.speed_kmh:
        raise OpforError("Give the speed in one unit.")
    if verb in _WITH_AREA and not (len(places) == 1 and request.radius_m):
        raise OpforError(f'"{verb}" needs one place and a radius.')
    if verb == "teleport" and len(places) != 1:
        raise OpforError('"teleport" needs one place.')
    if verb in ("teleport", "remove") and not request.group:
        raise OpforError(f'"{verb}" needs to be told whom: a unit, a group, a type or a force.')
    if verb in SAVING and request.group:
        raise OpforError(f'"{verb}" is for the whole battle, and takes no group.')
    if verb == "patrol" and len(places) == 1:
        raise OpforError('"patrol" needs at least two places.')
    if verb == "fall-back" and not 1 <= len(places) <= _MOST_POSITIONS:
        raise OpforError(f'"fall-back" needs 1 to {_MOST_POSITIONS} places to fall back through.')
    if verb in ("controller", "difficulty") and not getattr(request, verb):
        raise OpforError(f'"{verb}" needs to be told which.')
    if verb == "bookmark" and (request.group or not (request.text or "").strip()):
        raise OpforError('"bookmark" needs its text, and no group.')
    for noun, given, takers in (
        ("text", request.text, ("bookmark",)),
        ("place", places, (*ROUTED, *_WITH_AREA, "teleport")),
        ("speed", request.speed_mps or request.speed_kmh, ROUTED),
        ("radius", request.radius_m, _WITH_AREA),
        ("rounds", request.rounds, SHELLING),
        ("file", request.file, SAVING),
        ("overwrite", request.overwrite, ("save",)),
        ("controller", request.controller, ("controller",)),
        ("difficulty", request.difficulty, ("difficulty",)),
    ):
        if given and verb not in takers:
            raise OpforError(f'"{verb}" takes no {noun}.')
    return request
