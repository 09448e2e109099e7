"""Does the runs that a store lacks, side by side, and tells the time left."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial

from opfor.evolve.progress import Progress, Watcher
from opfor.evolve.reproduce.store import Result, Store

_REPORT_GAP_S = 1.0


@dataclass(frozen=True)
class Job:
    """One run of an experiment. `work` uses one core, and calls its watcher often."""

    experiment: str
    run: int
    work: Callable[[Watcher], Result]
    cost: float = 1  # a guess at how long it takes, beside the other jobs


def complete(store: Store, phases: Sequence[Sequence[Job]], threads: int, watcher: Watcher) -> None:
    """Jobs start in order. Those of a phase may read the results of the phases before it."""
    waiting = [[job for job in jobs if not store.has(job.experiment, job.run)] for jobs in phases]
    tally = _Tally([job for jobs in waiting for job in jobs], sum(map(len, phases)))

    def do(job: Job) -> None:
        store.add(job.experiment, job.run, job.work(partial(tally.note, job)))
        tally.shares_done[job] = 1

    pool = ThreadPoolExecutor(threads)
    try:
        for jobs in waiting:
            running = {pool.submit(do, job) for job in jobs}
            while running:
                finished, running = wait(running, _REPORT_GAP_S)
                for each in finished:
                    each.result()
                watcher(tally.progress())
    finally:
        tally.stopping.set()
        pool.shutdown(cancel_futures=True)


class _Tally:
    def __init__(self, jobs: Sequence[Job], total_runs: int) -> None:
        self.shares_done = dict.fromkeys(jobs, 0.0)
        self.total_runs, self.began_s, self.latest = total_runs, time.monotonic(), ""
        self.stopping = threading.Event()

    def note(self, job: Job, progress: Progress) -> None:
        """A job's watcher, which is also where Ctrl-C or another job's fault stops it."""
        if self.stopping.is_set():
            raise CancelledError
        self.shares_done[job] = min(progress.done / max(progress.total, 1), 0.99)
        self.latest = job.experiment

    def progress(self) -> Progress:
        shares = self.shares_done.items()
        spent = sum(job.cost * share for job, share in shares)
        done = spent / sum(job.cost for job in self.shares_done)
        finished = self.total_runs - sum(share < 1 for _, share in shares)
        detail = f"{finished} of {self.total_runs} runs, {self.latest}"
        if done:
            left_s = (time.monotonic() - self.began_s) * (1 - done) / done
            detail += f", about {math.ceil(left_s / 60)} min left"
        return Progress("Experiments", round(10_000 * done), 10_000, detail)
