"""A checkpoint, and its file.

The file is a numpy .npz archive of plain arrays. `format` is its version, `heading` and `facts` are
JSON in UTF-8, and the rest are the world's own.
"""

import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter

from opfor.bridge.array_files import MAX_BYTES, read_array_file
from opfor.bridge.overwriting import written_whole
from opfor.errors import OpforError

FORMAT = 1
# What bad contents can raise, in reading them or in putting them to use.
DAMAGE = ValueError, KeyError, IndexError, TypeError, OverflowError


@dataclass(frozen=True)
class Heading:
    """Who was playing, and for how long."""

    scenario: str
    digest: str  # of what the saved state depends on in the scenario
    force: Annotated[str, Field(pattern="^(opposing|friendly|all)$")]
    exercise: int
    site: int
    application: int
    ticks: Annotated[int, Field(ge=0, lt=2**31)] = 0  # of the run
    simulated_s: float = 0  # of the battle, which a reset starts again


@dataclass(frozen=True)
class State:
    """A world's state, in copies that it will not change."""

    facts: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def keep(self, **arrays: NDArray[Any]) -> None:
        self.arrays.update({name: array.copy() for name, array in arrays.items()})

    def fill(self, **arrays: NDArray[Any]) -> None:
        """Put back what was kept under these names."""
        for name, array in arrays.items():
            array[...] = self.arrays[name].reshape(array.shape)


@dataclass(frozen=True)
class Checkpoint:
    heading: Heading
    state: State


@runtime_checkable
class Savable(Protocol):
    """What a live world needs, to be saved."""

    def scenario_digest(self) -> str: ...

    def save(self) -> State: ...

    def restore(self, state: State) -> None:
        """Raises one of DAMAGE if the state is unsound, and must then be restored from another."""


_HEADING, _FACTS = TypeAdapter(Heading), TypeAdapter(dict[str, Any])


def write_checkpoint(checkpoint: Checkpoint, path: Path, overwrite: bool) -> None:
    """The file gets its name only when it is whole and on the disk."""
    arrays = checkpoint.state.arrays | {
        "format": np.array(FORMAT),
        "heading": np.frombuffer(_HEADING.dump_json(checkpoint.heading), np.uint8),
        "facts": np.frombuffer(_FACTS.dump_json(checkpoint.state.facts), np.uint8),
    }
    with written_whole(path, overwrite) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
        os.fsync(file.fileno())


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        arrays = read_array_file(path)
        if arrays.pop("format").tolist() != FORMAT:
            raise OpforError(f"{path}: is not in format {FORMAT}, which this opfor reads. Upgrade.")
        heading = _HEADING.validate_json(arrays.pop("heading").tobytes())
        facts = _FACTS.validate_json(arrays.pop("facts").tobytes())
    except OSError as error:
        raise OpforError(f"{path}: cannot be read: {error.strerror}.") from None
    except DAMAGE:
        raise damaged(path) from None
    return Checkpoint(heading, State(facts, arrays))


def damaged(path: Path) -> OpforError:
    return OpforError(f"{path}: is damaged, or is not a checkpoint of up to {MAX_BYTES:,} bytes.")
