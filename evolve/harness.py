"""Scores batches of controllers on scenarios, with every core."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from opfor.cgf.arena import OUTCOME, Arena, Battles, Outcomes, open_arena
from opfor.cgf.controller import Candidates
from opfor.cgf.lockstep.pool import Pool
from opfor.errors import OpforError
from opfor.scenarios.load import Scenario

ScenarioName = str | Path | Scenario[Any]

_TASK_S = 0.2  # long enough to hide Python's share, short enough for Ctrl-C and progress


class Harness:
    """An outcome depends only on the scenario, controller, seed and battle number."""

    def __init__(
        self,
        scenarios: ScenarioName | Sequence[ScenarioName],
        jobs: int | None = None,
        federates: Pool | None = None,
    ) -> None:
        """With `federates`, from `open_pool`, those play the battles."""
        self.federates = federates
        names = [scenarios] if isinstance(scenarios, str | Path | Scenario) else scenarios
        self.arenas = [open_arena(name) for name in names]
        self.jobs = jobs or _usable_cores()
        first = self.arenas[0].scenario
        for other in (arena.scenario for arena in self.arenas):
            if other.world != first.world:
                raise OpforError(
                    f"{other.file.path} is in the {other.world} world and {first.file.path} in "
                    f"the {first.world} world. No controller plays both."
                )
        self._battle_s = dict.fromkeys(self.arenas, _TASK_S)

    @property
    def unit_types(self) -> tuple[str, ...]:
        """The types that evolve a set of parameters each, over all the scenarios."""
        return tuple(dict.fromkeys(name for arena in self.arenas for name in arena.unit_types))

    def play(
        self,
        candidates: Candidates,
        seed: int,
        numbers: npt.ArrayLike,
        on_played: Callable[[int], None] = lambda battles: None,
    ) -> Outcomes:
        """Each candidate plays these battles of each scenario.

        Returns outcomes by candidate, scenario and battle.
        """
        battles = Battles.each(seed, numbers, len(candidates))
        played = [self.play_arena(arena, candidates, battles, on_played) for arena in self.arenas]
        return np.stack([outcomes.reshape(len(candidates), -1) for outcomes in played], axis=1)

    def play_arena(
        self,
        arena: Arena,
        candidates: Candidates,
        battles: Battles,
        on_played: Callable[[int], None],
    ) -> Outcomes:
        if self.federates:
            return self.federates.play(arena, candidates, battles, on_played)
        outcomes, lock, taken = np.zeros(len(battles), OUTCOME), threading.Lock(), 0

        def take() -> slice:
            """Tasks shrink towards the end, so that the threads finish together."""
            nonlocal taken
            with lock:
                fair_share = (len(battles) - taken) / (2 * self.jobs - 1)
                first = taken
                taken += max(int(min(_TASK_S / self._battle_s[arena], fair_share)), 1)
                return slice(first, taken)

        def work() -> None:
            while len(task := battles[(rows := take())]):
                began_s = time.perf_counter()
                needed, renumbered = np.unique(task.candidates, return_inverse=True)
                few = replace(candidates, values=candidates.values[needed])
                outcomes[rows] = arena.play(few, replace(task, candidates=renumbered))
                # Trust a quick task only so far: the next candidate's battles may be long.
                took_s = (time.perf_counter() - began_s) / len(task)
                self._battle_s[arena] = max(took_s, self._battle_s[arena] / 4)
                on_played(len(task))

        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                workers = [pool.submit(work) for _ in range(min(self.jobs, len(battles)))]
                for finished in wait(workers, return_when=FIRST_EXCEPTION).done:
                    finished.result()
            finally:
                with lock:
                    taken = len(battles)  # after a fault or Ctrl-C, start no more tasks
        return outcomes


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
