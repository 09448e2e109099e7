"""When ticks are due on the wall clock, and how well they kept to it."""

import numpy as np

CATCH_UP = 1.25  # the most that ticks are hurried
MAX_LAG_S = 10.0  # time lost beyond this is not made up
_JITTER_S = 0.02  # a tick that begins this late still counts as on time
_MOST_GRACE_S = 1.0

_BIN_EDGES_S = np.geomspace(1e-5, 100, 1600)  # 1 % apart: a histogram does not grow with the run


class Pacer:
    """After an overrun, ticks come a quarter faster until the time is made up. None is skipped."""

    def __init__(self, start_s: float) -> None:
        self.due_s = start_s  # when the next tick should begin
        self.lag_s = 0.0  # how far that is behind the original plan
        self.overruns = 0
        self._grace_s = 0.0
        self._durations = np.zeros(len(_BIN_EDGES_S), np.int64)

    def begin(self, clock_s: float, period_s: float) -> tuple[float, float]:
        """The time that the tick stands for, and how long until the next."""
        now_s = self.due_s
        if clock_s - now_s <= _JITTER_S:
            self._grace_s = 0.0
        elif clock_s - now_s > _JITTER_S + self._grace_s:
            self.overruns, self._grace_s = self.overruns + 1, 0.0
            now_s, self.lag_s = clock_s, min(self.lag_s + clock_s - now_s, MAX_LAG_S)
        hurry_s = min(self.lag_s, period_s * (1 - 1 / CATCH_UP))
        self.lag_s -= hurry_s
        self.due_s = now_s + period_s - hurry_s
        return now_s, period_s - hurry_s

    def excuse(self, excess_s: float) -> None:
        """A tick's work took this much more than its time. The next few may begin late.

        An overrun has every moving entity reported again. If that burst counted as the next
        overrun, they would never end.
        """
        self._grace_s = min(max(self._grace_s, 2 * excess_s), _MOST_GRACE_S)

    def record(self, duration_s: float) -> None:
        """Note how long a tick took, from when it was due to its last datagram."""
        self._durations[np.searchsorted(_BIN_EDGES_S[:-1], duration_s)] += 1

    def percentile_s(self, percent: float) -> float:
        below = np.cumsum(self._durations)
        return float(_BIN_EDGES_S[np.searchsorted(below, below[-1] * percent / 100)])
