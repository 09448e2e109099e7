"""`opfor order`."""

import re
from dataclasses import asdict
from typing import Any

import click

from opfor.cli.console.output import json_option, print_json, say

_LOG_SHOWN = 10
_OF_TWO_WORDS = ("fall-back", "fire-mission", "hold-fire", "open-fire")


@click.command(short_help="Command a running inject.")
@click.argument("words", metavar="[ORDER [GROUP]...]", nargs=-1)
@click.option(
    "--to",
    "--at",
    "places",
    multiple=True,
    metavar="PLACE",
    help="EAST,NORTH in map metres, degrees as in 35.31N,116.52W, or MGRS. Repeat it for a route.",
)
@click.option("--radius", "radius_m", type=float, metavar="M", help="Of the area.")
@click.option("--rounds", type=int, metavar="N", help="That each unit fires into the area.")
@click.option("--speed", metavar="SPEED", help="In m/s, or such as 20km/h.  [default: top]")
@click.option(
    "--inject",
    metavar="WHICH",
    help="If several are running: a process id, a scenario, a force or SITE:APPLICATION.",
)
@click.option("--overwrite", is_flag=True, default=None, help="Let save replace a file.")
@click.option("--log", "whole_log", is_flag=True, help="Print the whole log of orders.")
@click.option("--link", is_flag=True, help="Print a link that puts a browser in command.")
@json_option
def command(
    words: tuple[str, ...],
    places: tuple[str, ...],
    inject: str | None,
    whole_log: bool,
    link: bool,
    as_json: bool,
    **sizes: Any,
) -> None:
    """Give ORDER to some groups of your running inject, or to its whole force.

    With no ORDER, show the groups, their standing orders and the latest of the log.
    A GROUP is a group's name, a unit type or a force, or one unit's marking or number.

    \b
      harass, attack, hold     fight as the controller sees fit, close in, or stay
      move, advance, patrol    --to PLACE...  passing by, fighting, or round and round
      attack                   --to PLACE...  along that axis
      fall-back                --to PLACE...  by bounds, fighting from each in turn
      defend                   --at PLACE --radius M
      fire-mission, smoke      --at PLACE --radius M [--rounds N]
      dismount
      withdraw                 [--to PLACE...]
      hold-fire, open-fire
      difficulty N             1 (novice) to 5 (expert), as made by `opfor ladder`
      controller FILE          or the name of a bundled one
      reinforce                bring in a group that has yet to arrive
      teleport GROUP           --to PLACE
      repair, resupply         full health, for wrecks too, or full ammunition
      remove GROUP             take it out of the exercise
      save, restore [FILE]     make a checkpoint, or go back to one: by default, the last
      escort                   stay round the group that the objective protects
      bookmark TEXT            mark this moment in the log, and in `inject --record`
    """
    from opfor.cgf.drivers.live.orders.client import HOW_TO_CHOOSE, give_order, map_link, situation
    from opfor.cgf.drivers.live.orders.registry import running_injects
    from opfor.cli.views.orders import print_situation

    if bool(words) + whole_log + link > 1:
        raise click.UsageError("Choose one of ORDER, --log and --link.")
    if not words and (places or any(size is not None for size in sizes.values())):
        raise click.UsageError("Say which ORDER that is for.")
    if words:
        sizes |= _read_speed(sizes.pop("speed")) | {"overwrite": bool(sizes["overwrite"])}
        entry = give_order(**_read_words(*words), **_read_places(places), **sizes, inject=inject)
        print_json(asdict(entry)) if as_json else say(entry.text)
    elif link:
        url = map_link(inject)
        print_json({"url": url}) if as_json else say(url)
    elif not inject and not whole_log and len(running := running_injects()) > 1:
        if as_json:
            print_json({"injects": [each.without_secrets() for each in running]})
        else:
            say("\n  ".join([HOW_TO_CHOOSE, *map(str, running)]))
    elif as_json:
        print_json(asdict(situation(inject)))
    elif whole_log:
        say("\n".join(map(str, situation(inject).log)) or "No orders yet.")
    else:
        print_situation(situation(inject), _LOG_SHOWN)


def _read_words(verb: str, *rest: str) -> dict[str, Any]:
    verb = verb.strip().lower()
    if rest and (joined := f"{verb}-{rest[0].lower()}") in _OF_TWO_WORDS:
        return {"order": joined, "group": rest[1:]}
    if verb == "bookmark":
        return {"order": verb, "text": " ".join(rest)}
    if verb in ("save", "restore") and rest:
        return {"order": verb, "file": rest[0], "group": rest[1:]}
    if verb == "difficulty":
        if not rest or rest[0] not in tuple("12345"):
            raise click.UsageError("Follow `difficulty` with 1 (novice) to 5 (expert).")
        return {"order": verb, "difficulty": int(rest[0]), "group": rest[1:]}
    if verb == "controller":
        if not rest:
            raise click.UsageError("Follow `controller` with a file or a bundled name.")
        return {"order": verb, "controller": rest[0], "group": rest[1:]}
    return {"order": verb, "group": rest}


def _read_speed(text: str | None) -> dict[str, float]:
    if text is None:
        return {}
    number, in_kmh = re.subn(r"km/?h$|kph$", "", text.strip().lower())
    try:
        return {"speed_kmh" if in_kmh else "speed_mps": float(number.removesuffix("m/s"))}
    except ValueError:
        raise click.UsageError(
            f'"{text}" is not a speed. Give one such as 5m/s or 20km/h.'
        ) from None


def _read_places(texts: tuple[str, ...]) -> dict[str, Any]:
    from opfor.scenarios.places import Degrees, Metres, NotAPlace, parse_place

    try:
        places = [parse_place(text) for text in texts]
    except NotAPlace as error:
        raise click.UsageError(str(error)) from None
    return {
        "places_m": [each for each in places if isinstance(each, Metres)],
        "places_deg": [each for each in places if isinstance(each, Degrees)],
    }
