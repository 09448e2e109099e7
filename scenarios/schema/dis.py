"""How a scenario behaves on a DIS network."""

from typing import Annotated

from pydantic import Field

from opfor.scenarios.schema.base import NotNegative, Positive, Section
from opfor.scenarios.schema.entity_types import Pattern


class DisSettings(Section):
    heartbeat_s: Positive = 5
    position_threshold_m: Positive = 1
    orientation_threshold_deg: Annotated[float, Field(gt=0, le=180)] = 3


class Munition(Section):
    """What another simulator's round does to our units."""

    matches: Pattern
    damage: NotNegative
    blast_radius_m: NotNegative = 0
