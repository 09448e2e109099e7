"""Tests the searches' winners: on other layouts, against random enemies, and in how they play."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from opfor.cgf.controller import Candidates
from opfor.cgf.skirmish.controllers.kite import DESIGN
from opfor.evolve.genomes.search_space import SearchSpace
from opfor.evolve.progress import Watcher, counter
from opfor.evolve.reproduce.jobs import Job
from opfor.evolve.reproduce.skirmish.plan import ALTITUDES, CORNERS, MIXED, UNSEEN, Experiment
from opfor.evolve.reproduce.skirmish.searches import Searches, skirmishes
from opfor.evolve.reproduce.skirmish.watch import Trace, watch
from opfor.evolve.reproduce.store import Result
from opfor.evolve.vocabulary.conduct import Readings


class WinnerTrials:
    def __init__(self, searches: Searches) -> None:
        self.searches, self.size = searches, searches.size

    def jobs(self) -> list[Job]:
        trials: dict[str, Callable[[Watcher], Result]] = {
            "random-genomes": self._against_random_genomes,
            "roles": self._roles,
        }
        for each in CORNERS.values():
            trials[f"play-{each.name}"] = partial(self._play, each)
        for each in MIXED.values():
            trials[f"transfer-{each.name}"] = partial(self._transfer, each)
        return [Job(name, 0, work, cost=2) for name, work in trials.items()]

    def read(self, trial: str, key: str) -> Readings:
        return np.array(self.searches.store.read(trial)[key], float)

    def _scores(self, where: Experiment, players: Candidates, battles: int = 1) -> Readings:
        """By player, scenario and battle."""
        return self.searches.harness(where).play(players, 0, np.arange(battles))["score"]

    def _transfer(self, trained: Experiment, _: Watcher) -> Result:
        """Every run's winner on each layout. All meet the same unseen ones."""
        winners = self.searches.winners(trained)
        return {
            "layouts": self._scores(MIXED["combined"], winners)[..., 0].tolist(),
            "altitudes": self._scores(ALTITUDES, winners).ravel().tolist(),
            "unseen": self._scores(UNSEEN, winners, self.size.unseen_layouts)[:, 0].tolist(),
        }

    def _against_random_genomes(self, _: Watcher) -> Result:
        """The staged opponent's scores. With equal forces, the two sides' add up to one."""
        space = SearchSpace(DESIGN, self.searches.staged_opponent().unit_types)
        genomes = np.random.default_rng(0).random((self.size.random_genomes, space.bits)) < 0.5
        return {"scores": (1 - self._scores(MIXED["line"], space.decode(genomes))).ravel().tolist()}

    def _play(self, experiment: Experiment, watcher: Watcher) -> Result:
        return _by_key(
            {
                "vultures_lost": trace.dead(trace.is_ours),
                "zealots_killed": trace.dead(~trace.is_ours),
                "spacing_at_start_m": np.median(trace.nearest(trace.is_ours, trace.is_ours)[0][0]),
                "spacing_m": trace.usual_gap_m(trace.is_ours, trace.is_ours),
                "retreating_share": trace.retreating_share(),
            }
            for trace in self._traces(experiment, watcher)
        )

    def _roles(self, watcher: Watcher) -> Result:
        line = MIXED["line"]
        winners = self.searches.winners(line)
        swapped = replace(winners, values=winners.values[:, ::-1])
        return {"swapped": self._scores(line, swapped).ravel().tolist()} | _by_key(
            {
                "vulture_gap_m": trace.usual_gap_m(
                    trace.is_ours & trace.is_vulture, ~trace.is_ours
                ),
                "zealot_gap_m": trace.usual_gap_m(
                    trace.is_ours & ~trace.is_vulture, ~trace.is_ours
                ),
            }
            for trace in self._traces(line, watcher)
        )

    def _traces(self, experiment: Experiment, watcher: Watcher) -> Iterator[Trace]:
        [arena] = skirmishes(self.searches.harness(experiment))
        winners = self.searches.winners(experiment)
        count = counter(watcher, "Watching", len(winners))
        for run in range(len(winners)):
            yield watch(arena, winners.pick(run))
            count(1)


def _by_key(rows: Iterator[dict[str, float]]) -> Result:
    every = list(rows)
    return {key: [float(row[key]) for row in every] for key in every[0]}
