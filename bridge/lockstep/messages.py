"""The protocol's messages. Each is one msgpack map with a `type`, in one ZeroMQ frame."""

from typing import Annotated, Any, Literal, TypeVar

import msgpack
import numpy as np
import numpy.typing as npt
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

VERSION = 1
MAX_MESSAGE_BYTES = 64 << 20
MAX_BATCH = 4096
MAX_VALUE = 1e9  # in any array, either side of zero

Array = npt.NDArray[Any]  # by row and column
Arrays = dict[str, Array]
Message = dict[str, Any]


class ProtocolError(Exception):
    """The other end's mistake, as words that follow its name."""


class Control(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)


class Description(Control):
    name: str = Field(min_length=1, max_length=200)  # changes whenever its results would
    world: str = Field(max_length=200)
    scenario: str | None = Field(default=None, max_length=200)  # one that it plays, if not just any


class Layout(Control):
    """An array has a row for each unit owned in each battle, or any rows that name their place."""

    dtype: Literal["<f4", "<f8"]
    columns: list[str] = Field(min_length=1)
    per_unit: bool


class Join(Control):
    world: str
    scenario: str
    fingerprint: str
    step_s: float
    units: list[dict[str, Any]]
    guests: int = Field(default=0, ge=0, le=1_000_000)  # how many more may come from a DIS network
    settings: dict[str, Any]
    arrays: dict[str, Layout]

    def on_offer(self, force: str | None = None) -> list[int]:
        """The units that a federate may own. Those that keep to a recording stay opfor's."""
        return [
            index
            for index, unit in enumerate(self.units)
            if not unit.get("scripted") and force in (None, unit.get("force"))
        ]


class Joined(Control):
    owns: Annotated[list[NonNegativeInt], Field(min_length=1)] | None = None  # or all on offer
    batch: int = Field(default=1, ge=1, le=MAX_BATCH)


class Reset(Control):
    tick: NonNegativeInt
    places: list[NonNegativeInt]
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]]
    numbers: list[NonNegativeInt]


C = TypeVar("C", bound=Control)


def control(kind: str, **fields: Any) -> bytes:
    packed: bytes = msgpack.packb({"type": kind, "version": VERSION, **fields})
    return packed


def unpack(data: bytes) -> Message:
    try:
        message = msgpack.unpackb(data)
    except (ValueError, TypeError):
        raise ProtocolError("sent bytes that are not msgpack") from None
    if type(message) is not dict or type(message.get("type")) is not str:
        raise ProtocolError('sent something other than a map with a "type"')
    return message


def require_version(message: Message) -> None:
    if (version := message.get("version")) != VERSION:
        raise ProtocolError(f"speaks version {version!r:.20} of the protocol, not {VERSION}")


def parse(model: type[C], message: Message) -> C:
    try:
        return model.model_validate(message)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ProtocolError(f'sent a bad "{message["type"]}": {place}: {first["msg"]}') from None


class ArrayCodec:
    """Packs and checks the arrays of one session. It is on every step's path."""

    def __init__(self, layouts: dict[str, Layout], owned: int) -> None:
        self._layouts, self._pack = layouts, msgpack.Packer().pack
        self._shapes = {
            name: (np.dtype(each.dtype), len(each.columns), owned * each.per_unit)
            for name, each in layouts.items()
        }

    def pack(self, message: Message, arrays: Arrays) -> bytes:
        message["arrays"] = raw = {}
        for name, array in arrays.items():
            raw[name] = np.ascontiguousarray(array, self._shapes[name][0]).data
        packed: bytes = self._pack(message)
        return packed

    def unpack(self, message: Message, battles: int) -> Arrays:
        """Read-only views of the message's arrays."""
        arrays: Arrays = {}
        raw = message.get("arrays")
        if type(raw) is not dict:
            raise ProtocolError('sent no map of "arrays"')
        for name, data in raw.items():
            if name not in self._shapes or type(data) is not bytes:
                known = ", ".join(self._shapes)
                raise ProtocolError(f"sent {name!r:.40}, which is not a bin named one of {known}")
            dtype, width, rows_each = self._shapes[name]
            rows, left_over = divmod(len(data), width * dtype.itemsize)
            if left_over or (rows_each and rows != rows_each * battles):
                wanted = f"{rows_each * battles} rows" if rows_each else "whole rows"
                raise ProtocolError(
                    f'sent "{name}" in the wrong shape: {len(data)} bytes, '
                    f"not {wanted} of {width * dtype.itemsize}"
                )
            arrays[name] = np.ndarray((rows, width), dtype, data)
        return arrays

    def require_numbers(self, arrays: Arrays) -> None:
        for name, array in arrays.items():
            # Both searches stop at a NaN, and start up quicker than a reduction does.
            for index in (array.argmin(), array.argmax()) if len(array) else ():
                if not abs(value := array.item(index)) <= MAX_VALUE:
                    row, column = divmod(int(index), array.shape[1])
                    raise ProtocolError(
                        f"sent {self._layouts[name].columns[column]} = "
                        f'{"NaN" if np.isnan(value) else value} in row {row} of "{name}"'
                    )
