"""Scores batches of controllers on scenarios, with every core."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from opfor.cgf.arena import Battles, Indices, Outcomes, open_arena
from opfor.cgf.controller import Candidates
from opfor.cgf.drivers.lockstep.pool import Pool
from opfor.errors import OpforError
from opfor.evolve.evaluation.tasks import Matchup, Pace, Workload, play_task
from opfor.evolve.genomes.search_space import SearchSpace
from opfor.evolve.progress import Watcher, ignore
from opfor.jit.helpers import usable_cores
from opfor.scenarios.load import Scenario

if TYPE_CHECKING:
    from opfor.evolve.cluster.client import Cluster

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
        if not names:
            raise OpforError("Name at least one scenario.")
        if jobs is not None and jobs < 1:
            raise OpforError(f"jobs = {jobs} should be 1 or more.")
        self.arenas = [open_arena(name) for name in names]
        self.jobs = jobs or usable_cores()
        first = self.arenas[0].scenario
        for other in (arena.scenario for arena in self.arenas):
            if other.world != first.world:
                raise OpforError(
                    f"{other.file.path} is in the {other.world} world and {first.file.path} in "
                    f"the {first.world} world. No controller plays both."
                )
        self._paces = [Pace(_TASK_S) for _ in self.arenas]
        self._cluster: Cluster | None = None

    @property
    def unit_types(self) -> tuple[str, ...]:
        """The types that evolve a set of parameters each, over all the scenarios."""
        return tuple(dict.fromkeys(name for arena in self.arenas for name in arena.unit_types))

    def search_space(self, like: str | Path | None = None) -> SearchSpace:
        """The controllers with the design of `like`, by default the first scenario's."""
        enemies = dict.fromkeys(name for arena in self.arenas for name in arena.enemy_unit_types)
        return SearchSpace(self.arenas[0].design_to_evolve(like), self.unit_types, tuple(enemies))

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
        matchups = [Matchup(scenario, candidates, battles) for scenario in range(len(self.arenas))]
        played = self.play_matchups(matchups, on_played)
        return np.stack([outcomes.reshape(len(candidates), -1) for outcomes in played], axis=1)

    def play_matchups(
        self, matchups: Sequence[Matchup], on_played: Callable[[int], None] = lambda battles: None
    ) -> list[Outcomes]:
        """The outcomes of each matchup. All are played together, so small ones waste no core."""
        if self.federates:
            if any(matchup.opponent for matchup in matchups):
                raise OpforError("Federates play only a scenario's own opponent.")
            return [
                self.federates.play(self.arenas[b.scenario], b.candidates, b.battles, on_played)
                for b in matchups
            ]
        workload = Workload(matchups)
        (self._cluster.play if self._cluster else self._play_in_threads)(workload, on_played)
        return np.split(workload.outcomes, workload.starts[1:-1])

    @contextmanager
    def on_cluster(self, address: str | None, watcher: Watcher = ignore) -> Iterator[None]:
        """Within this, the workers of the dask scheduler at `address`, if any, play the battles."""
        if address is None:
            yield
            return
        if self.federates:
            raise OpforError("Give --cluster or --federate. Only one of them can play the battles.")
        try:
            from opfor.evolve.cluster.client import open_cluster
        except ModuleNotFoundError as error:
            raise OpforError(
                f"--cluster needs {error.name}, which comes with an extra. "
                "In opfor's folder: pip install '.[cluster]'"
            ) from None
        with open_cluster(address, self.arenas, watcher) as self._cluster:
            try:
                yield
            finally:
                self._cluster = None

    def _play_in_threads(self, workload: Workload, on_played: Callable[[int], None]) -> None:
        lock, taken = threading.Lock(), 0

        def take() -> Indices:
            """Tasks shrink towards the end, so that the threads finish together."""
            nonlocal taken
            with lock:
                if (first := taken) == len(workload):
                    return np.arange(0)
                matchup = int(np.searchsorted(workload.starts, first, side="right")) - 1
                fair_share = max((len(workload) - first) // (2 * self.jobs - 1), 1)
                most = min(self._paces[workload.matchups[matchup].scenario].battles, fair_share)
                taken = min(first + most, int(workload.starts[matchup + 1]))
                return np.arange(first, taken)

        def work() -> None:
            while len(rows := take()):
                task = workload.task(rows)
                workload.outcomes[rows], battle_s = play_task(self.arenas, task)
                self._paces[task[0].scenario].note(battle_s)
                on_played(len(rows))

        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                workers = [pool.submit(work) for _ in range(min(self.jobs, len(workload)))]
                for finished in wait(workers, return_when=FIRST_EXCEPTION).done:
                    finished.result()
            finally:
                with lock:
                    taken = len(workload)  # after a fault or Ctrl-C, start no more tasks


def require_battles(battles: int, least: int, most: int) -> None:
    if not least <= battles <= most:
        raise OpforError(f"battles = {battles:,} should be from {least:,} to {most:,}.")
