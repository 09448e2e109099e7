"""Rows of named 32-bit columns, which Python and kernels both reach by name.

    class Units(Table):
        east_m: Floats
        target: Ints

In Python, `units.east_m` is a numpy array. In a kernel:

    units[row].east_m          one value
    block(units, row).east_m   the lanes of a block of rows, starting at `row`
    units[rows].east_m         the lanes of the rows that a vector names (read only)
    shifted(units, row)        the table from `row` on

A table may inherit its columns from several others, its parts. A kernel that writes a column of a
`constant` part, or that goes beyond what a `limited` view allows, does not compile.

Kernels check no bounds. Every column has spare rows at its end, so reading a block that starts at
any row is safe. A vector of rows is read fastest if all are among the table's first NEAR_ROWS.

A kernel looks up a column's address each time that it uses it. Given a stride instead, LLVM works
out every address before a loop and keeps them all on the stack, which costs a short loop dearly.
"""

import hashlib
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, ClassVar, Self, TypeVar, get_args, get_type_hints

import numpy as np
import numpy.typing as npt
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.core.typing.templates import infer_getattr as register_attributes
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from opfor.jit.lanes import (
    HAS_AVX512,
    I32,
    INTS,
    LANES,
    Ints,
    LaneType,
    as_vector,
    call_llvm,
    common_type,
    vector_type,
)

NEAR_ROWS = 2 * LANES
_LINE = 16  # values in a cache line

_RENAMING: set[str] = set()

Columns = tuple[tuple[str, Any], ...]


class Table:
    """Subclass it and annotate the columns as Floats or Ints. They start at zero."""

    columns: ClassVar[Columns] = ()
    marked: ClassVar[dict[str, tuple[Any, ...]]]  # whatever else a column's annotation holds
    constants: ClassVar[frozenset[str]] = frozenset()
    _numba_type_: ClassVar[Any]

    def __init_subclass__(
        cls, by_rows: bool = False, constant: bool = False, renames: bool = False
    ) -> None:
        """`by_rows` keeps each row's values together, for a table that has no use for blocks.
        `renames` is for one that shows another's columns under other names."""
        if renames:
            _RENAMING.add(cls.__name__)
        hints = {n: get_args(h) for n, h in get_type_hints(cls, include_extras=True).items()}
        cls.marked = {name: hint[2:] for name, hint in hints.items() if len(hint) >= 2}
        cls.columns = tuple((name, hints[name][1]) for name in cls.marked)
        parts = [part for part in cls.__bases__ if issubclass(part, Table)]
        inherited = [name for part in parts for name in part.names()]
        if twice := [name for name in inherited if inherited.count(name) > 1]:
            raise TypeError(f"two parts of {cls.__name__} have a column {twice[0]}")
        own = cls.names() if constant else ()
        cls.constants = frozenset(own).union(*(part.constants for part in parts))
        writable = frozenset(cls.names()) - cls.constants
        cls._numba_type_ = TableType(
            cls.__name__, cls.columns, by_rows, "table", frozenset(cls.names()), writable
        )

    @classmethod
    def names(cls) -> list[str]:
        return [name for name, _ in cls.columns]

    @classmethod
    def complete(cls, **columns: Any) -> dict[str, Any]:
        """These values, once it is sure that no column was forgotten."""
        if missing := [name for name in cls.names() if name not in columns]:
            raise TypeError(f"no value was given for {cls.__name__}.{missing[0]}")
        return columns

    @classmethod
    def sharing(cls, source: "Table", renamed: Mapping[str, str]) -> Self:
        """A table with no memory of its own: its columns are the source's, some by other names."""
        if renamed and cls.__name__ not in _RENAMING:
            raise TypeError(f"{cls.__name__} does not say that it renames columns")
        table, names = cls.__new__(cls), {name: renamed.get(name, name) for name in cls.names()}
        table.__dict__ |= {name: getattr(source, its) for name, its in names.items()}
        table.starts = source.starts[[source.names().index(its) for its in names.values()]]
        table.address = table.starts.ctypes.data
        return table

    def __init__(self, rows: int) -> None:
        # An odd number of cache lines, so that columns do not compete for one cache set.
        stride, count = _LINE * ((rows + NEAR_ROWS) // _LINE + 1 | 1), len(self.columns)
        size = count * stride
        memory = np.zeros(size + _LINE, np.int32)
        self._memory = memory[-memory.ctypes.data // 4 % _LINE :][:size]
        by_rows = self._numba_type_.by_rows
        padded = self._memory.reshape((count, stride), order="F" if by_rows else "C")
        self.starts = padded.ctypes.data + padded.strides[0] * np.arange(count, dtype=np.intp)
        self.address = self.starts.ctypes.data
        self.values: npt.NDArray[np.int32] = padded[:, :rows]
        for (name, dtype), column in zip(self.columns, self.values, strict=True):
            self.__dict__[name] = column.view(dtype)

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def __getitem__(self, rows: Any) -> Self:
        raise TypeError("only kernels index a table; index one of its columns")

    def __reduce__(self) -> Any:
        raise TypeError("a table holds its own address, so it cannot be copied this way")

    def take(self, rows: npt.ArrayLike) -> Self:
        """A new table of copies of these rows."""
        chosen = self.values[:, np.asarray(rows, np.intp)]
        table = type(self)(chosen.shape[1])
        table.values[:] = chosen
        return table

    def copy(self) -> Self:
        return self.take(np.arange(len(self)))

    def assign(self, rows: Any, **columns: npt.ArrayLike) -> None:
        """Set the named columns of some rows."""
        for name, value in columns.items():
            self.__dict__[name][rows] = value


class TableType(types.Type):  # type: ignore[misc]
    """A table, or a view of one "row", a "block", some "scattered" rows or a "tile"."""

    def __init__(
        self,
        table: str,
        columns: Columns,
        by_rows: bool,
        view: str,
        readable: frozenset[str],
        writable: frozenset[str],
    ) -> None:
        self.table, self.columns, self.by_rows, self.view = table, columns, by_rows, view
        self.readable, self.writable = readable, writable
        self.row_step = len(columns) if by_rows else 1
        # numba hashes and compares a type very often, by its name.
        shape = repr((columns, by_rows, sorted(readable), sorted(writable))).encode()
        super().__init__(f"{table}.{view}.{hashlib.sha256(shape).hexdigest()[:8]}")

    def seen_as(self, view: str) -> "TableType":
        if self.by_rows and view in ("block", "scattered"):
            raise TypeError(f"{self.table} is kept by rows, so it has no lanes")
        return TableType(self.table, self.columns, self.by_rows, view, self.readable, self.writable)

    def allowing(self, readable: Iterable[str], writable: Iterable[str]) -> "TableType":
        allowed = frozenset(readable), frozenset(writable)
        return TableType(self.table, self.columns, self.by_rows, self.view, *allowed)

    def position(self, name: str) -> int:
        return [column for column, _ in self.columns].index(name)


STARTS = types.CPointer(types.CPointer(types.int32))


@register_model(TableType)
class _TableModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, table: TableType) -> None:
        members = [("starts", STARTS), ("offset", types.intp)]
        if table.view == "scattered":
            members.append(("rows", INTS))
        super().__init__(manager, table, members)


def unbox_starts(owner: Any, c: Any) -> Any:
    """Emit code that reads a Python object's `address`, where its columns' starts are listed."""
    attribute = c.pyapi.object_getattr_string(owner, "address")
    address = c.pyapi.number_as_ssize_t(attribute)
    c.pyapi.decref(attribute)
    return c.builder.inttoptr(address, c.context.get_value_type(STARTS))


@unbox(TableType)  # type: ignore[untyped-decorator]
def _unbox(table: TableType, python_table: Any, c: Any) -> Any:
    native = c.context.make_helper(c.builder, table)
    native.starts = unbox_starts(python_table, c)
    return NativeValue(native._getvalue())


@register_attributes
class _ColumnTypes(AttributeTemplate):  # type: ignore[misc]
    key = TableType

    def generic_resolve(self, table: TableType, name: str) -> Any:
        dtype = dict(table.columns).get(name)
        if name not in table.readable or table.view == "table":
            return None
        return from_dtype(dtype) if table.view == "row" else LaneType(from_dtype(dtype))

    def resolve_setattr(self, table: TableType, name: str) -> Any:
        return self.generic_resolve(table, name)


def _touching(access: Any, *kinds: str) -> Any:
    """Tell LLVM what a load or store touches. Each kind lies within the one before it.

    Otherwise it takes every store to change every column, and where they all start.
    """
    add, zero = access.module.add_metadata, ir.IntType(64)(0)
    kind = add(["table"])
    for name in kinds:
        kind = add([name, kind, zero])
    access.set_metadata("tbaa", add([kind, kind, zero]))
    return access


def _kinds(table: TableType, name: str) -> tuple[str, ...]:
    is_renamed = table.view == "tile" or table.table in _RENAMING
    return ("values",) if is_renamed else ("values", name)


def _cell(builder: Any, view: Any, column: Any) -> Any:
    start = _touching(builder.load(builder.gep(view.starts, [column])), "starts")
    return builder.gep(start, [view.offset])


def _column(context: Any, builder: Any, table: TableType, value: Any, name: str) -> Any:
    """The column's element type, and a pointer to its value in the view's first row."""
    native = context.make_helper(builder, table, value)
    index = table.position(name)
    element = from_dtype(table.columns[index][1])
    column, across = (0, index) if table.by_rows else (index, 0)
    if table.view == "tile":
        column, across = 0, index * LANES
    pointer = builder.gep(_cell(builder, native, I32(column)), [I32(across)])
    is_lanes = table.view in ("block", "tile")
    pointee = context.get_value_type(LaneType(element) if is_lanes else element)
    return element, builder.bitcast(pointer, pointee.as_pointer())


@lower_getattr_generic(TableType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, table: TableType, value: Any, name: str) -> Any:
    element, pointer = _column(context, builder, table, value, name)
    if table.view != "scattered":
        return _touching(builder.load(pointer, align=4), *_kinds(table, name))
    rows = context.make_helper(builder, table, value).rows
    result = cgutils.alloca_once(builder, vector_type(LaneType(element)))
    are_near = builder.icmp_unsigned("<", rows, rows.type([NEAR_ROWS] * LANES))
    all_near = builder.not_(builder.bitcast(are_near, ir.IntType(LANES)))
    with builder.if_else(cgutils.is_null(builder, all_near)) as (near, far):
        with near:
            builder.store(_pick_near(builder, pointer, rows), result)
        with far:
            loaded = _lane_by_lane(
                builder, rows, lambda at: builder.load(builder.gep(pointer, [at]))
            )
            builder.store(loaded, result)
    return builder.load(result)


def _pick_near(builder: Any, column: Any, rows: Any) -> Any:
    """Load two blocks and shuffle them, which takes a processor far less than a load a lane."""
    shape = ir.VectorType(column.type.pointee, LANES)
    first, second = (
        builder.load(builder.bitcast(builder.gep(column, [I32(row)]), shape.as_pointer()), align=4)
        for row in (0, LANES)
    )
    if HAS_AVX512:
        kind = "d" if shape.element == I32 else "ps"
        return call_llvm(builder, f"x86.avx512.vpermi2var.{kind}.512", first, rows, second)
    within = builder.and_(rows, rows.type([LANES - 1] * LANES))
    first, second = (
        _lane_by_lane(builder, within, partial(builder.extract_element, values))
        for values in (first, second)
    )
    return builder.select(builder.icmp_signed("==", rows, within), first, second)


def _lane_by_lane(builder: Any, rows: Any, read: Callable[[Any], Any]) -> Any:
    values = [read(builder.extract_element(rows, I32(index))) for index in range(LANES)]
    vector = ir.Constant(ir.VectorType(values[0].type, LANES), ir.Undefined)
    for index, value in enumerate(values):
        vector = builder.insert_element(vector, value, I32(index))
    return vector


@lower_setattr_generic(TableType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    table = signature.args[0]
    if table.view == "scattered" or name not in table.writable:
        raise TypeError(f"{table.table}.{name} is read only here")
    pointer = _column(context, builder, table, values[0], name)[1]
    _touching(builder.store(values[1], pointer, align=4), *_kinds(table, name))


@lower_cast(types.Number, LaneType)  # type: ignore[untyped-decorator]
def _fill_lanes(context: Any, builder: Any, given: Any, wanted: LaneType, value: Any) -> Any:
    """Lets a scalar be stored in a block."""
    return as_vector(context, builder, value, given, wanted)


def _view_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table = context.make_helper(builder, signature.args[0], values[0])
    view = context.make_helper(builder, signature.return_type)
    view.starts, view.offset = table.starts, table.offset
    if signature.args[1] == INTS:
        view.rows = values[1]
    else:
        row = context.cast(builder, values[1], signature.args[1], types.intp)
        step = row.type(signature.args[0].row_step)
        view.offset = builder.add(table.offset, builder.mul(row, step))
    return view._getvalue()


@infer_global(operator.getitem)
class _Indexing(AbstractTemplate):  # type: ignore[misc]
    def generic(self, operands: Any, _: Any) -> Any:
        table, rows = operands
        if not isinstance(table, TableType) or table.view != "table" or common_type(rows) != INTS:
            return None
        return table.seen_as("scattered" if rows == INTS else "row")(table, rows)


lower_builtin(operator.getitem, TableType, types.Integer)(_view_at)
lower_builtin(operator.getitem, TableType, LaneType)(_view_at)

T = TypeVar("T", bound=Table)


def _from_row(view: str) -> Any:
    def typer(_: Any, table: TableType, row: Any) -> Any:
        return (table.seen_as(view)(table, row), _view_at) if table.view == "table" else None

    return intrinsic(typer)


block: Callable[[T, int], T] = _from_row("block")
shifted: Callable[[T, int], T] = _from_row("table")


def _first_row(_: Any, view: TableType) -> Any:
    return types.intp(
        view
    ), lambda c, builder, _, values: c.make_helper(builder, view, *values).offset


def _lane_row(_: Any, view: TableType, index: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        within = builder.and_(values[1], values[1].type(LANES - 1))
        return _view_at(context, builder, signature, (values[0], within))

    return (view.seen_as("row")(view, types.intp), lower) if view.view == "block" else None


first_row: Callable[[Table], int] = intrinsic(_first_row)  # where a block starts in its table
lane_row: Callable[[T, int], T] = intrinsic(_lane_row)  # one of a block's own rows


class Cell(Table, renames=True):
    value: Ints


def _cell_at(_: Any, view: TableType, column: Any) -> Any:
    def lower(context: Any, builder: Any, __: Any, values: Any) -> Any:
        moved = context.make_helper(builder, view, values[0])
        if view.by_rows:
            moved.offset = builder.add(moved.offset, values[1])
        else:
            moved.starts = builder.gep(moved.starts, [values[1]])
        return moved._getvalue()

    return Cell._numba_type_.seen_as(view.view)(view, types.intp), lower


cell_at: Callable[[Table, int], Cell] = intrinsic(_cell_at)  # a column of Ints, by its position


def _copy_row(_: Any, to: TableType, source: TableType) -> Any:
    def lower(context: Any, builder: Any, __: Any, values: Any) -> None:
        target, origin = (context.make_helper(builder, to, value) for value in values)
        with cgutils.for_range(builder, target.offset.type(len(to.columns))) as loop:
            if to.by_rows:
                cells = (
                    builder.gep(_cell(builder, x, I32(0)), [loop.index]) for x in (target, origin)
                )
            else:
                cells = (_cell(builder, row, loop.index) for row in (target, origin))
            into, out_of = cells
            builder.store(builder.load(out_of), into)

    is_allowed = to == source and to.view == "row" and to.writable
    return (types.none(to, source), lower) if is_allowed else None


copy_row: Callable[[T, T], None] = intrinsic(_copy_row)  # every column, into the first row


def limited(readable: type[T], *writable: type[Table]) -> Callable[[T], T]:
    """A kernel function that gives a view with only these parts, to read and to write."""
    writes = [name for part in writable for name in part.names()]

    def typer(_: Any, view: TableType) -> Any:
        return view.allowing(readable.names(), writes)(view), lambda _, __, ___, values: values[0]

    function: Callable[[T], T] = intrinsic(typer)
    return function


def tiles_of(names: type[T]) -> Callable[[Table, int], T]:
    """A kernel function that reads a one-column table, from a row on, as a block for each name."""
    tile = names._numba_type_.allowing(names.names(), ()).seen_as("tile")
    function: Callable[[Table, int], T] = intrinsic(
        lambda _, table, row: (tile(table, row), _view_at)
    )
    return function
