"""What makes a controller design a skirmish's: a kernel, and the settings that it reads."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from opfor.cgf.controller import Design, Parameter, Values
from opfor.cgf.skirmish.state import SETTING_COLUMNS, World
from opfor.cgf.skirmish.steering import Fields, Intent
from opfor.jit.lanes import Mask

FIELD_PARAMETERS = (
    Parameter("attraction_strength", 1000, 64_000, 6, "", "the pull of the goal"),
    Parameter("repulsion_strength", 10_000, 640_000, 6, "", "the push of a close friend"),
    Parameter("repulsion_exponent", 0.3, 4.8, 4, "", "how fast the push fades with distance"),
    Parameter("attraction_exponent", 0.3, 4.8, 4, "", "how fast the pull fades with distance"),
)

# Takes the world, the side, the block's first slot, and the lanes that it must decide for. Each
# of those has a nearest enemy. What it answers for the other lanes is ignored.
Decide = Callable[[World, int, int, Mask], Intent]


@dataclass(frozen=True)
class SkirmishDesign(Design):
    columns: type[Fields]  # the parameters that each unit holds in its own lane, by name
    decide: Decide

    def settings(self, values: Values) -> Values:
        """The values as kernels read them: the columns, padded, and then any other parameters."""
        names = [parameter.name for parameter in self.parameters]
        in_lanes = [names.index(name) for name, _ in self.columns.columns]
        padding = np.zeros((*values.shape[:-1], SETTING_COLUMNS - len(in_lanes)))
        parts = values[..., in_lanes], padding, np.delete(values, in_lanes, axis=-1)
        return np.concatenate(parts, axis=-1)
