import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from opfor.bridge.traffic import history
from opfor.bridge.traffic.history import History, RunningTotals

VALUE = np.dtype([("value", "i8")])
batches = st.lists(st.lists(st.tuples(st.integers(-3, 3), st.integers(1, 99), st.booleans())))


def columns(batch):
    keys, values, flags = np.array(batch, np.int64).reshape(-1, 3).T.copy()
    return keys, values, flags.astype(bool)


@given(batches)
def test_follow_agrees_with_a_dictionary(batches):
    remembered, plain = History(VALUE), {}
    for batch in batches:
        keys, values, keep = columns(batch)
        previous, known = remembered.follow(keys, values.view(VALUE), keep)
        for row, (key, value, kept) in enumerate(batch):
            assert (previous["value"][row], known[row]) == (plain.get(key, 0), key in plain)
            if kept:
                plain[key] = value


@given(batches)
def test_running_totals_agree_with_a_dictionary(batches):
    running, plain = RunningTotals(1), {}
    for batch in batches:
        keys, values, restart = columns(batch)
        totals = running.add(keys, values[:, None], restart)
        for row, (key, value, restarts) in enumerate(batch):
            plain[key] = value + (0 if restarts else plain.get(key, 0))
            assert totals[row, 0] == plain[key]


def test_a_full_history_forgets_what_was_stored_longest_ago(monkeypatch):
    monkeypatch.setattr(history, "MAX_KEYS", 10)
    remembered = History(VALUE)
    for key in range(1, 100):
        keys = np.array([0, key], np.int64)
        assert remembered.follow(keys, keys.view(VALUE))[1][0] == (key > 1)
        assert len(remembered.keys) <= 12
