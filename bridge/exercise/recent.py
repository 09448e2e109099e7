"""A memory that cannot grow for ever."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """Holds the newest `limit` values, each for `lifetime_s`."""

    def __init__(self, lifetime_s: float, limit: int) -> None:
        self._lifetime_s, self._limit = lifetime_s, limit
        self._entries: OrderedDict[Hashable, tuple[float, Value]] = OrderedDict()

    def get(self, key: Hashable) -> Value | None:
        entry = self._entries.get(key)
        return entry[1] if entry else None

    def put(self, key: Hashable, value: Value, now_s: float) -> None:
        self._entries[key] = now_s, value
        self._entries.move_to_end(key)
        if len(self._entries) > self._limit:
            self._entries.popitem(last=False)

    def forget(self, now_s: float) -> None:
        """Drop what has outlived its time."""
        while self._entries and next(iter(self._entries.values()))[0] < now_s - self._lifetime_s:
            self._entries.popitem(last=False)
