"""The skirmish's controllers. A new one is a module that defines a design, and its name here."""

from opfor.cgf.skirmish.controllers import chase, fsm, kite, table

DESIGNS = tuple(module.DESIGN for module in (chase, fsm, kite, table))
