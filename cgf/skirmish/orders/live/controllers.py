"""The controllers that a live force can change to: any file, or a level of a ladder."""

from pathlib import Path
from typing import NamedTuple

from opfor.cgf.controller import Controller, Values, read_controller
from opfor.cgf.drivers.live.orders.messages import Request
from opfor.cgf.skirmish.controllers import DESIGNS
from opfor.cgf.skirmish.orders.live.replanning import plan_of
from opfor.cgf.skirmish.plans.planner import Planner
from opfor.errors import OpforError
from opfor.scenarios.load import Scenario
from opfor.scenarios.misspellings import misspelt_in
from opfor.scenarios.schema.skirmish import Skirmish

_LADDER = "ladder"


class Named(NamedTuple):
    name: str
    controller: Controller
    path: Path
    doubts: list[str]
    plan: Values | None


class Controllers:
    def __init__(self, scenario: Scenario[Skirmish], planner: Planner, injected: Path) -> None:
        self._settings, self._planner = scenario.settings, planner
        self._catalogue, self._injected = scenario.controllers, injected.absolute()
        self._ladder = _ladder_beside(self._injected)
        own = injected.stem if self._is_bundled(injected) else str(self._injected)
        self.suggestions = list(dict.fromkeys([own, *(design.kind for design in DESIGNS)]))

    def read(self, request: Request) -> Named | None:
        """The controller that the request asks for, if it asks for one."""
        if request.difficulty:
            path = self._level(request.difficulty)
        elif request.controller:
            path = self._catalogue.find(request.controller)
        else:
            return None
        controller, doubts = read_controller(path, DESIGNS), misspelt_in(path, self._settings)
        plan = plan_of(self._planner, controller)
        return Named(self.name_of(path), controller, path.absolute(), doubts, plan)

    def adopt(self, ordered: Named) -> None:
        """If this controller has a ladder, difficulties come from that one from now on."""
        if (ladder := _ladder_beside(ordered.path)).is_dir():
            self._ladder = ladder

    def name_of(self, path: Path) -> str:
        path = path.absolute()
        if path.parent.name == _LADDER and path.stem.isdecimal():
            return f"difficulty {path.stem}"
        return path.stem if self._is_bundled(path) else f"{path.parent.name}/{path.name}"

    def _level(self, difficulty: int) -> Path:
        if (path := self._ladder / f"{difficulty}.toml").is_file():
            return path
        run = self._ladder.parent
        if (run / "best.toml").is_file():
            raise OpforError(
                f"There is no {path}. Run `opfor ladder {run}`, and give the order again: "
                "inject can keep running."
            )
        raise OpforError(
            f"The controller {self.name_of(self._injected)} has no ladder of difficulties. Make "
            "one with `opfor evolve SCENARIO --out DIR` and `opfor ladder DIR`. Then order "
            "`controller DIR/best.toml`, or inject with that --controller."
        )

    def _is_bundled(self, path: Path) -> bool:
        return path.is_relative_to(self._catalogue.folder)


def _ladder_beside(controller: Path) -> Path:
    folder = controller.parent
    return folder if folder.name == _LADDER else folder / _LADDER
