"""Shortens a first run: other processes compile some of its kernels into the cache meanwhile.

They work from the end of the list and this process from the start. Nothing waits for them, so one
that fails costs only its help.
"""

import gc
import os
import pkgutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from opfor.jit.numba_private import is_compiled

_MOST_HELPERS = 3  # each takes 300 MB, and compiles again what the kernels share


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def help_with(kernels: Sequence[Any], bundle: Any) -> Iterator[None]:
    """Each kernel takes one bundle of this class."""
    wanted = [each for each in kernels if not is_compiled(each, (bundle._numba_type_,))]
    names = [_name_of(each) for each in wanted[:0:-1] if not each.py_func.__closure__]
    count = min(usable_cores() - 1, _MOST_HELPERS, len(names) // 2)
    with ExitStack() as stack:
        for index in range(count):
            with suppress(OSError):
                helper = stack.enter_context(_start(_name_of(bundle), *names[index::count]))
                stack.callback(helper.kill)
        if wanted:
            stack.enter_context(unhurried_collection())
        yield


@contextmanager
def unhurried_collection() -> Iterator[None]:
    """The compiler makes so many objects that collecting them takes a tenth of its time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _name_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def _start(*names: str) -> "subprocess.Popen[bytes]":
    env, none = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__, *names]
    return subprocess.Popen(command, env=env, stdin=none, stdout=none, stderr=none)


def _compile(bundle: str, *kernels: str) -> None:
    with unhurried_collection():
        for name in kernels:
            pkgutil.resolve_name(name).compile((pkgutil.resolve_name(bundle)._numba_type_,))


if __name__ == "__main__":
    _compile(*sys.argv[1:])
