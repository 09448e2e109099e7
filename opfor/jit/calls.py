"""Kernels that call other kernels by address, so that each is compiled alone, and only if used."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from opfor.jit.bundle import Bundle
from opfor.jit.helpers import help_with
from opfor.jit.lanes import Ints
from opfor.jit.table import Table

_ONE_AT_A_TIME = threading.Lock()  # or each thread would start helpers of its own


class Addresses(Table):
    """Of kernels that each take one bundle and return nothing."""

    low_bits: Ints
    high_bits: Ints


def addresses_of(kernels: Sequence[Any], bundle: Any) -> list[dict[str, int]]:
    # Closures go first, since no helper could find them by name.
    ordered = sorted(dict.fromkeys(kernels), key=lambda each: not each.py_func.__closure__)
    with _ONE_AT_A_TIME, help_with(ordered, bundle):
        found = {each: address_of(each, bundle) for each in ordered}
    return [found[each] for each in kernels]


@functools.cache
def address_of(kernel: Any, bundle: type[Bundle]) -> dict[str, int]:
    """A row of `Addresses`. The kernel is compiled now, or loaded from the cache."""
    arguments = (bundle._numba_type_,)
    kernel.compile(arguments)
    address = types.CompileResultWAP(kernel.overloads[arguments]).__wrapper_address__()
    low, high = np.array([address & 0xFFFFFFFF, address >> 32], np.uint32).view(np.int32).tolist()
    return {"low_bits": low, "high_bits": high}


def _call(_: Any, low: Any, high: Any, bundle: Any) -> Any:
    def lower(context: Any, builder: Any, __: Any, values: Any) -> None:
        word = ir.IntType(64)
        low, high = (builder.zext(half, word) for half in values[:2])
        shape = ir.FunctionType(context.get_value_type(types.none), [values[2].type])
        address = builder.or_(low, builder.shl(high, word(32)))
        builder.call(builder.inttoptr(address, shape.as_pointer()), values[2:])

    return types.none(types.int32, types.int32, bundle), lower


call: Callable[[int, int, Bundle], None] = intrinsic(_call)  # takes the low and high bits
