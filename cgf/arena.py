"""What the evaluation harness needs of a world: a scenario made ready to play."""

import hashlib
import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt

from opfor.cgf.controller import Candidates, Controller, Design, read_controller
from opfor.scenarios.load import Scenario, load_scenario

OUTCOME = np.dtype(
    [
        ("score", "f8"),
        ("damage_dealt", "f8"),  # shares of the most there could be
        ("damage_taken", "f8"),
        ("ticks", "i8"),
        ("live_unit_ticks", "i8"),
        ("digest", "u8"),  # a hash of the final state
        ("won", "?"),
    ],
    align=True,
)
Outcomes = npt.NDArray[Any]  # of OUTCOME records
Indices = npt.NDArray[np.int64]


@dataclass(frozen=True)
class Battles:
    """Battles to play. One's outcome depends only on its seed, its number and its controller."""

    seed: int
    numbers: Indices  # battle 0 starts exactly as the scenario is written
    candidates: Indices  # whose controller plays each

    @classmethod
    def each(cls, seed: int, numbers: npt.ArrayLike, candidates: int = 1) -> "Battles":
        """Every candidate plays every one of these battles, candidate by candidate."""
        row = np.asarray(numbers, np.int64)
        players = np.arange(candidates, dtype=np.int64)
        return cls(seed, np.tile(row, candidates), np.repeat(players, len(row)))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, some: slice | Indices) -> "Battles":
        return Battles(self.seed, self.numbers[some], self.candidates[some])

    def random_keys(self) -> npt.NDArray[np.int32]:
        """The key of each battle's random numbers. No two battles of a seed share one."""
        offset, factor = np.random.SeedSequence(self.seed).generate_state(2)
        keys = self.numbers.astype(np.uint32) * (factor | np.uint32(1)) + offset
        return np.asarray(keys).view(np.int32)


class Arena(ABC):
    designs: ClassVar[Sequence[Design]]
    baseline: ClassVar[str]  # the bundled controller that evolved ones are compared with
    scores_are_shares: ClassVar[bool]  # of a maximum, rather than points

    def __init__(self, scenario: Scenario[Any]) -> None:
        self.scenario = scenario

    def controller(self, given: str | Path | Controller | None = None) -> Controller:
        """The controller at a path or with a bundled name; by default the scenario's own."""
        if isinstance(given, Controller):
            return given
        if given is None:
            return read_controller(self.scenario.controller_path("controller"), self.designs)
        return read_controller(self.scenario.controllers.find(given), self.designs)

    def design_to_evolve(self, like: str | Path | None = None) -> Design:
        return self.controller(like).design

    @property
    def unit_types(self) -> Sequence[str]:
        """The types that evolve a set of parameters each."""
        return ("",)

    def fingerprint(self) -> str:
        """Changes with anything that could change a score, but not with a comment or a move."""
        unscored = {"description", "controller", "opponent", "origin", "dis", "munitions"}
        settings = self.scenario.settings.model_dump_json(exclude=unscored, exclude_defaults=True)
        return hashlib.sha256(settings.encode() + self._other_inputs()).hexdigest()[:16]

    def _other_inputs(self) -> bytes:
        """What the files that the scenario names contribute."""
        return b""

    def scale(self) -> dict[str, float]:
        """What a reader of a controller evolved here needs, to turn its values into metres."""
        return {}

    @abstractmethod
    def play(self, candidates: Candidates, battles: Battles) -> Outcomes:
        """Play to the end. Several threads may call this at once."""

    @abstractmethod
    def playback(self, controller: Controller, seed: int, battle: int) -> dict[str, Any]:
        """One battle as JSON for a report to draw: see `evolve/templates/playback.js`."""


# Named rather than imported, so that a command compiles and loads only the world that it needs.
_ARENAS = {
    "skirmish": "opfor.cgf.skirmish.arena.SkirmishArena",
    "asteroids": "opfor.cgf.asteroids.arena.AsteroidsArena",
}


def open_arena(scenario: str | Path | Scenario[Any]) -> Arena:
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    module, _, name = _ARENAS[loaded.world].rpartition(".")
    arena: Arena = getattr(importlib.import_module(module), name)(loaded)
    return arena
