"""The optimisers of each world, by name. A world's first is its default."""

from opfor.evolve.optimisers.base import Optimiser
from opfor.evolve.optimisers.louis import LouisGA, VariedGA

OPTIMISERS: dict[str, dict[str, type[Optimiser]]] = {
    "skirmish": {"ga-varied": VariedGA, "ga": LouisGA},
}
