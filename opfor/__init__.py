"""Evolved opposing forces for DIS simulation exercises.

Names load on first use, so that importing opfor costs nothing until numba is needed.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from opfor.errors import OpforError as OpforError

__version__ = "0.1.0"

_MODULE_OF = {
    "OpforError": "opfor.errors",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'opfor' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)
