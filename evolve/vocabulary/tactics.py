"""Sentences for `tactics` as its file has it. A briefing adds what came of each."""

from collections.abc import Iterator

from opfor.cgf.controller import Controller, Values
from opfor.cgf.skirmish.controllers.tactics import TacticsDesign
from opfor.cgf.skirmish.plans.freedoms import APPROACH, Key
from opfor.cgf.skirmish.tactics.sentences import sentence_of
from opfor.cgf.skirmish.tactics.terms import BEHAVIOUR
from opfor.evolve.vocabulary.words import length, percent
from opfor.words import clock_time

NO_RULES = "Has no rules: it does as it is ordered, and fires at the nearest target."


def rule_sentences(design: TacticsDesign, values: Values) -> dict[int, str]:
    """By each rule's place in the list."""
    rules = {
        at: sentence_of(rule) for at, rule in enumerate(design.rules(values)) if rule[BEHAVIOUR]
    }
    return {
        at: f"{text[0].upper()}{text[1:].replace(' then ', ', ', 1)}." for at, text in rules.items()
    }


def plan_sentences(controller: Controller) -> Iterator[str]:
    if not isinstance(design := controller.design, TacticsDesign):
        return
    for key, choice in zip(design.keys, design.plans(controller)[0].tolist(), strict=True):
        is_made, east_m, north_m, watch_east_m, watch_north_m, opens, number = choice
        if is_made and not key.group:
            yield trigger_sentence(key, number)
        elif is_made and key.order == APPROACH:
            yield f"{key.group.upper()} goes by way of {place(east_m, north_m)}."
        elif is_made:
            holds = f", and holds fire until {percent(opens)} of its range" * (opens < 1)
            yield (
                f"{key.group.upper()} takes position at {place(east_m, north_m)}, watches "
                f"{place(watch_east_m, watch_north_m)}{holds}.{moving_on(key, number)}"
            )


def trigger_sentence(key: Key, number: float) -> str:
    when = {
        "at_s": f"waits until {clock_time(number)}",
        "losses": f"waits for losses of {percent(number)}",
        "radius_m": f"has a trigger area of radius {length(number)}",
    }
    return f"Order {key.nth} {when[key.order]}."


def moving_on(key: Key, number: float) -> str:
    if key.order == "fall-back":
        return f" It is to fall back from a threat within {length(number)}."
    return (
        ""
        if key.order == "defend"
        else f" It is to move on {clock_time(number)} after setting off."
    )


def place(east_m: float, north_m: float) -> str:
    """In the map's metres."""
    across, along = "east" if east_m >= 0 else "west", "north" if north_m >= 0 else "south"
    return f"{abs(east_m):,.0f} m {across}, {abs(north_m):,.0f} m {along}"
