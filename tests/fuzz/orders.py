"""A live order, from its JSON to the tick after it is given."""

import json

from opfor.cgf.drivers.live.orders.messages import SAVING, VERBS, Enquiry, read_request
from opfor.errors import OpforError
from tests.fuzz.battle import fresh_battle
from tests.fuzz.edges import IN_JSON, with_other_values

MAX_BYTES = 1000

_ROUTE = {"places_m": [[500, 200], [900, -300]], "speed_mps": 5}
_AREA = {"places_deg": [[36.33, -84.18]], "radius_m": 300}
_DETAILS = {
    **dict.fromkeys(("move", "advance", "patrol", "withdraw", "attack", "fall-back"), _ROUTE),
    **dict.fromkeys(("fire-mission", "smoke"), _AREA | {"group": "mortar", "rounds": 2}),
    "defend": _AREA,
    "teleport": {"places_deg": [[36.32, -84.19]]},
    "controller": {"controller": "doctrine"},
    "difficulty": {"difficulty": 3},
    "bookmark": {"group": [], "text": "Contact"},
}
_WORDS = [json.dumps(each).encode() for each in (*VERBS, "reserve", "screen-1", "3", "friendly")]


def seeds(shared):
    for verb in VERBS:
        yield json.dumps({"order": verb, "group": ["screen"]} | _DETAILS.get(verb, {})).encode()


def mutate(data, random):
    return with_other_values(data, random.choice([IN_JSON, IN_JSON, _WORDS]), random)


def run(data):
    try:
        request = read_request(data)
        if request.order in SAVING:  # which would write wherever the input says
            return
        battle = fresh_battle()
        handler = battle.world.order_handler
        prepared = handler.prepare(request)
    except OpforError:
        return
    assert handler.give(request, prepared, "command").text
    battle.turn()
    json.dumps(handler.situation(Enquiry(entity=1)), default=vars, allow_nan=False)
