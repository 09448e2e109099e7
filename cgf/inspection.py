"""Looking a scenario over before spending time on it: `scenario check`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opfor.cgf.arena import open_arena
from opfor.scenarios.load import Scenario
from opfor.worlds import WORLDS, load_part


@dataclass(frozen=True)
class Checked:
    world: str
    controller: str  # the kind of the scenario's own
    units: dict[str, dict[str, int]]  # by force and type
    warnings: list[str]  # about things that are allowed, but seldom meant
    adjustments: list[str]  # what is not played as it is written


def check_scenario(scenario: str | Path | Scenario[Any]) -> Checked:
    """Load a scenario and every file that it names. Any fault raises `OpforError`."""
    arena = open_arena(scenario)
    world, kind = arena.scenario.world, arena.controller().design.kind
    inspection = WORLDS[world].inspection
    units, warnings, adjustments = load_part(inspection)(arena) if inspection else ({}, [], [])
    return Checked(world, kind, units, warnings, adjustments)
