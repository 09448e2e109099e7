"""A place as it is typed: in metres, in degrees or in MGRS."""

import math

from opfor.scenarios.places import NotAPlace, parse_degrees, place_on_map

MAX_BYTES = 300

_FORMS = (
    "{},-{}",
    "{}.5, -{}.25",
    "{},5; {},25",
    "{}.31N,{}.52W",
    "S {} 21.6 E {} 28.2",
    "{}°21'36\"N {}°28'12\"W",
    "{}2136N 0{}2812W",
    "{}S NV 43{} 0753",
)
_PIECES = [*"0123456789NSEWXC .,;/-+°'\u0665\u00b2\u00bd\u0130", "00", "60", "9" * 40, "e9", ""]


def seeds(shared):
    for form in _FORMS:
        yield from (form.format(*pair).encode() for pair in ((11, 64), (35, 16), (60, 99)))


def mutate(data, random):
    letters = list(data.decode(errors="replace"))
    for _ in range(random.randint(1, 3)):
        at = random.randint(0, len(letters))
        letters[at : at + random.randint(0, 1)] = random.choice(_PIECES)
    return "".join(letters).encode()


def run(data):
    text = data.decode(errors="replace")
    try:
        assert all(map(math.isfinite, place_on_map(text, 35.3, -116.6)))
        place = parse_degrees(text)
    except NotAPlace as error:
        assert error.cause.endswith("."), "the message is not ours"
    else:
        assert math.dist(parse_degrees(place.text(6)), place) < 1e-6
