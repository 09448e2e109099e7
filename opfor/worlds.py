"""One descriptor for each world: where every room finds its part of it.

The parts are named rather than imported, so that a command loads only what it needs.
"""

import pkgutil
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class WorldParts:
    schema: str  # a `ScenarioFile`
    arena: str  # an `Arena`
    live: str  # a `LiveWorld`
    lockstep: str  # a `LockstepWorld`
    picture: str  # draws how a scenario starts, on a map's axes
    inspection: str | None  # finds an arena's units, warnings and adjustments, if it has any
    vocabulary: str  # the module that puts its controllers into words
    optimisers: dict[str, str]  # by name. The first that suits the design is the default
    usual_scenario: str  # a bundled one, for checking a federate that names none


WORLDS = {
    "skirmish": WorldParts(
        schema="scenarios.schema.skirmish:Skirmish",
        arena="cgf.skirmish.arena:SkirmishArena",
        live="cgf.skirmish.adapters.live.battle:LiveSkirmish",
        lockstep="cgf.skirmish.adapters.lockstep.offer:LockstepSkirmish",
        picture="scenarios.picture:draw_layout",
        inspection="cgf.skirmish.inspection:inspect_skirmish",
        vocabulary="evolve.vocabulary.skirmish",
        optimisers={
            "cma": "evolve.optimisers.cma:RacedCma",
            "tactics": "evolve.optimisers.tactics:TacticsSearch",
            "ga": "evolve.optimisers.louis:LouisGA",
            "nsga2": "evolve.optimisers.nsga:Nsga2",
            "coevolve": "evolve.optimisers.coevolution:Coevolution",
        },
        usual_scenario="kite-15v15",
    ),
    "asteroids": WorldParts(
        schema="scenarios.schema.asteroids:Asteroids",
        arena="cgf.asteroids.arena:AsteroidsArena",
        live="cgf.asteroids.live:LiveAsteroids",
        lockstep="cgf.asteroids.lockstep:LockstepAsteroids",
        picture="cgf.asteroids.picture:draw_first_frame",
        inspection=None,
        vocabulary="evolve.vocabulary.asteroids",
        optimisers={
            "grow": "evolve.optimisers.grow:GrowingTable",
            "ga": "evolve.optimisers.taylor:TaylorGA",
        },
        usual_scenario="asteroids",
    ),
}


def load_part(name: str) -> Any:
    return pkgutil.resolve_name(f"opfor.{name}")
