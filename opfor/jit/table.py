"""Rows of named 32-bit columns, which Python and kernels both reach by name.

    class Units(Table):
        east_m: Floats
        target: Ints

In Python, `units.east_m` is a numpy array. In a kernel:

    units[row].east_m          one value
    block(units, row).east_m   the lanes of eight rows, starting at `row`
    units[rows].east_m         the lanes of the rows that a vector names (read only)
    shifted(units, row)        the table from `row` on

Kernels check no bounds. Every column has a spare block at its end, so reading a block that
starts at any row is safe.
"""

import operator
from collections.abc import Callable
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

from opfor.jit.lanes import I32, INTS, LANES, Floats, LaneType, as_vector, common_type, vector_type

_LINE = 16  # values in a cache line

Columns = tuple[tuple[str, Any], ...]


class Table:
    """Subclass it and annotate the columns as Floats or Ints. They start at zero."""

    columns: ClassVar[Columns] = ()
    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls, spare_columns: int = 0) -> None:
        """Spare columns come last, and have names only through `columns_from`."""
        hints = get_type_hints(cls, include_extras=True)
        hints |= {f"_spare_{index}": Floats for index in range(spare_columns)}
        cls.columns = tuple(
            (name, get_args(hint)[1]) for name, hint in hints.items() if len(get_args(hint)) == 2
        )
        cls._numba_type_ = TableType(cls.__name__, cls.columns, "table")

    def __init__(self, rows: int) -> None:
        # An odd number of cache lines, so that columns do not compete for one cache set.
        self.stride = _LINE * ((rows + LANES) // _LINE + 1 | 1)
        size = len(self.columns) * self.stride
        memory = np.zeros(size + _LINE, np.int32)
        self._memory = memory[-memory.ctypes.data // 4 % _LINE :][:size]
        self.address = self._memory.ctypes.data
        self.values: npt.NDArray[np.int32] = self._memory.reshape(-1, self.stride)[:, :rows]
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
    """A table, or a view of one "row", a "block" or some "scattered" rows."""

    def __init__(self, table: str, columns: Columns, view: str) -> None:
        self.table, self.columns, self.view = table, columns, view
        super().__init__(f"{table}.{view}")

    @property
    def key(self) -> Any:
        return self.table, self.columns, self.view

    def seen_as(self, view: str) -> "TableType":
        return TableType(self.table, self.columns, view)


@register_model(TableType)
class _TableModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, table: TableType) -> None:
        members = [("first", types.CPointer(types.int32)), ("stride", types.intp)]
        if table.view == "scattered":
            members.append(("rows", INTS))
        super().__init__(manager, table, members)


@unbox(TableType)  # type: ignore[untyped-decorator]
def _unbox(table: TableType, python_table: Any, c: Any) -> Any:
    def integer(name: str) -> Any:
        attribute = c.pyapi.object_getattr_string(python_table, name)
        value = c.pyapi.number_as_ssize_t(attribute)
        c.pyapi.decref(attribute)
        return value

    native = c.context.make_helper(c.builder, table)
    native.first = c.builder.inttoptr(integer("address"), I32.as_pointer())
    native.stride = integer("stride")
    return NativeValue(native._getvalue())


@register_attributes
class _ColumnTypes(AttributeTemplate):  # type: ignore[misc]
    key = TableType

    def generic_resolve(self, table: TableType, name: str) -> Any:
        dtype = dict(table.columns).get(name)
        if dtype is None or table.view == "table":
            return None
        return from_dtype(dtype) if table.view == "row" else LaneType(from_dtype(dtype))

    def resolve_setattr(self, table: TableType, name: str) -> Any:
        return self.generic_resolve(table, name)


def _column(context: Any, builder: Any, table: TableType, value: Any, name: str) -> Any:
    """The column's element type, and a pointer to its value in the view's first row."""
    native = context.make_helper(builder, table, value)
    index = [column for column, _ in table.columns].index(name)
    element = from_dtype(table.columns[index][1])
    pointer = builder.gep(native.first, [builder.mul(native.stride, native.stride.type(index))])
    pointee = context.get_value_type(LaneType(element) if table.view == "block" else element)
    return element, builder.bitcast(pointer, pointee.as_pointer())


@lower_getattr_generic(TableType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, table: TableType, value: Any, name: str) -> Any:
    element, pointer = _column(context, builder, table, value, name)
    if table.view != "scattered":
        return builder.load(pointer, align=4)
    rows = context.make_helper(builder, table, value).rows
    vector = ir.Constant(vector_type(LaneType(element)), ir.Undefined)
    for index in map(I32, range(LANES)):
        one = builder.load(builder.gep(pointer, [builder.extract_element(rows, index)]))
        vector = builder.insert_element(vector, one, index)
    return vector


@lower_setattr_generic(TableType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    table = signature.args[0]
    if table.view == "scattered":
        raise TypeError(f"{table}.{name} is read only")
    builder.store(values[1], _column(context, builder, table, values[0], name)[1], align=4)


@lower_cast(types.Number, LaneType)  # type: ignore[untyped-decorator]
def _fill_lanes(context: Any, builder: Any, given: Any, wanted: LaneType, value: Any) -> Any:
    """Lets a scalar be stored in a block."""
    return as_vector(context, builder, value, given, wanted)


def _view_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table = context.make_helper(builder, signature.args[0], values[0])
    view = context.make_helper(builder, signature.return_type)
    view.first, view.stride = table.first, table.stride
    if signature.args[1] == INTS:
        view.rows = values[1]
    else:
        row = context.cast(builder, values[1], signature.args[1], types.intp)
        view.first = builder.gep(table.first, [row])
    return view._getvalue()


@infer_global(operator.getitem)
class _Indexing(AbstractTemplate):  # type: ignore[misc]
    def generic(self, operands: Any, _: Any) -> Any:
        table, rows = operands
        if not isinstance(table, TableType) or common_type(rows) != INTS:
            return None
        return table.seen_as("scattered" if rows == INTS else "row")(table, rows)


lower_builtin(operator.getitem, TableType, types.Integer)(_view_at)
lower_builtin(operator.getitem, TableType, LaneType)(_view_at)

T = TypeVar("T", bound=Table)

_block = intrinsic(lambda _, table, row: (table.seen_as("block")(table, row), _view_at))
_shifted = intrinsic(lambda _, table, row: (table(table, row), _view_at))
block: Callable[[T, int], T] = _block
shifted: Callable[[T, int], T] = _shifted


def _next_column(_: Any, view: TableType, count: Any) -> Any:
    def lower(context: Any, builder: Any, __: Any, values: Any) -> Any:
        moved = context.make_helper(builder, view, values[0])
        moved.first = builder.gep(moved.first, [builder.mul(moved.stride, values[1])])
        return moved._getvalue()

    return view(view, types.intp), lower


next_column: Callable[[T, int], T] = intrinsic(_next_column)  # each name reads that many further


def _copy_row(_: Any, to: TableType, source: TableType) -> Any:
    def lower(context: Any, builder: Any, __: Any, values: Any) -> None:
        target, origin = (context.make_helper(builder, to, value) for value in values)
        with cgutils.for_range(builder, target.stride.type(len(to.columns))) as loop:
            into, out_of = (
                builder.gep(row.first, [builder.mul(row.stride, loop.index)])
                for row in (target, origin)
            )
            builder.store(builder.load(out_of), into)

    return (types.none(to, source), lower) if to == source and to.view == "row" else None


copy_row: Callable[[T, T], None] = intrinsic(_copy_row)  # every column, into the first row


def declare_tuple_of_tables(named_tuple: Any) -> None:
    """Tell numba its type once. Working it out takes longer than a small battle's whole tick."""
    tables = [table._numba_type_ for table in get_type_hints(named_tuple).values()]
    named_tuple._numba_type_ = types.NamedTuple(tables, named_tuple)


def columns_from(name: str, overlay: type[T]) -> Callable[[Table], T]:
    """A kernel function that reads a view's columns, from `name` on, under other names."""

    def typer(_: Any, table: TableType) -> Any:
        result = overlay._numba_type_.seen_as(table.view)

        def lower(context: Any, builder: Any, __: Any, values: Any) -> Any:
            view = context.make_helper(builder, result, values[0])
            pointer = _column(context, builder, table, values[0], name)[1]
            view.first = builder.bitcast(pointer, I32.as_pointer())
            return view._getvalue()

        return result(table), lower

    function: Callable[[Table], T] = intrinsic(typer)
    return function
