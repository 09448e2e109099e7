"""Moves groups to the positions of a controller that they are given in the middle of a battle."""

from dataclasses import replace

import numpy as np

from opfor.bridge.datagrams import Mask
from opfor.cgf.controller import Controller, Values
from opfor.cgf.skirmish.controllers.tactics import TacticsDesign
from opfor.cgf.skirmish.orders.live.own_units import OwnUnits
from opfor.cgf.skirmish.plans.planner import Planner, choices_table
from opfor.cgf.skirmish.state.plans import NO_CHOICE


def plan_of(planner: Planner, controller: Controller) -> Values | None:
    """Its choice for each freedom, whichever force gets it. This may survey the ground."""
    if not isinstance(controller.design, TacticsDesign):
        return None
    return np.asarray(planner.choices(controller, controller)[0])


def take_up_plan(own_units: OwnUnits, named: Mask, plan: Values) -> None:
    """A position is a whole group's, so it stays if only some of the group are named."""
    battle, units = own_units.battle, own_units.battle.units
    groups = set(units.group[own_units.slots[own_units.without_others_in(~named)]].tolist())
    rows = [row for row, each in enumerate(battle.field.planner.freedoms) if each.group in groups]
    before = battle.world.choices
    choices = np.column_stack([getattr(before, name) for name in before.names()])
    changed = [row for row in rows if (choices[row] != plan[row].astype(np.float32)).any()]
    choices[changed] = plan[changed]
    battle.world = replace(battle.world, choices=choices_table(choices))
    moving = own_units.slots[np.isin(units.sited_choice[own_units.slots], changed)]
    units.assign(moving, sited_choice=NO_CHOICE, has_spot=0, opens_share=1)
