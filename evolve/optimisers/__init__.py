"""The optimisers of each world, by name. A world's first is its default."""

from opfor.evolve.optimisers.base import Optimiser
from opfor.evolve.optimisers.louis import LouisGA, VariedGA
from opfor.evolve.optimisers.taylor import TaylorGA

OPTIMISERS: dict[str, dict[str, type[Optimiser]]] = {
    "skirmish": {"ga-varied": VariedGA, "ga": LouisGA},
    "asteroids": {"ga": TaylorGA},
}
