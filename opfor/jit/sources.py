"""Finds the source that a kernel is compiled from, so that no edit leaves stale code in use.

numba alone would keep a stale caller after a function in another file had changed.
"""

import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

_IMPORT = re.compile(rb"^from (opfor[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def source_digest(function: Callable[..., Any]) -> str | None:
    """Of its module, those of the functions that it closes over, and what their kernels import.

    None if one of the functions has no file, as at a prompt.
    """
    functions: set[FunctionType] = set()
    _collect_functions(function, functions)
    return _digest(frozenset(each.__module__ for each in functions))


def _collect_functions(value: Any, found: set[FunctionType]) -> None:
    value = getattr(value, "py_func", value)
    if isinstance(value, tuple):
        for each in value:
            _collect_functions(each, found)
    elif isinstance(value, FunctionType) and value not in found:
        found.add(value)
        _collect_functions(tuple(cell.cell_contents for cell in value.__closure__ or ()), found)


@functools.cache
def _digest(modules: frozenset[str]) -> str | None:
    sources: dict[str, bytes] = {}
    for module in sorted(modules):
        _collect_sources(module, sources)
    if not modules <= sources.keys():
        return None
    return hashlib.sha256(b"".join(sources.values())).hexdigest()[:16]


def _collect_sources(module: str, sources: dict[str, bytes]) -> None:
    file = None if module in sources else getattr(sys.modules.get(module), "__file__", None)
    if file is not None and (source := _source(file)) is not None:
        sources[module] = source
        for imported in _imports(source):
            _collect_sources(imported, sources)


@functools.cache
def _source(file: str) -> bytes | None:
    """Read once, as it was imported once: a variant may be made long after an upgrade."""
    return Path(file).read_bytes() if Path(file).is_file() else None


@functools.cache
def _imports(source: bytes) -> list[str]:
    """Each imported name is listed too, as it may be a module."""
    if b"opfor.jit" not in source:
        return []  # a kernel may use its constants, but it has no compiled code to use others'
    return [
        name.decode()
        for package, names in _IMPORT.findall(source)
        for name in (package, *(package + b"." + each for each in re.findall(rb"\w+", names)))
    ]
