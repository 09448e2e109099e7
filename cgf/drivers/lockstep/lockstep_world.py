"""What lockstep asks of a world."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt

from opfor.bridge.lockstep.federation import Federation
from opfor.bridge.lockstep.messages import Arrays, Join, Joined
from opfor.bridge.lockstep.peer import Peer
from opfor.bridge.lockstep.responder import Simulator
from opfor.cgf.arena import Arena, Battles, Indices, Outcomes
from opfor.cgf.controller import Candidates
from opfor.errors import OpforError
from opfor.worlds import WORLDS, load_part


class Mirror(Protocol):
    """opfor's copy of the battles that a federation plays. It senses, decides and judges."""

    def start(self, battles: Battles, places: Indices) -> None: ...

    def begin_tick(self, places: Indices) -> Callable[[], None]:
        """Decide, and set the federates to work. Call the result to finish the tick."""

    def decided(self, places: Indices) -> npt.NDArray[np.bool_]: ...

    def outcomes(self, places: Indices) -> Outcomes: ...


class LockstepWorld(Protocol):
    additions: Sequence[str]  # to the protocol, that it can give

    def needs(self) -> dict[str, str]:
        """The additions that the scenario cannot do without, and why."""

    def offer(self, guests: int = 0, asked: Collection[str] = ()) -> Join:
        """The scenario and its arrays, as a federate is told them. `guests` are remote slots."""

    def mirror(self, federation: Federation, candidates: Candidates, battles: Battles) -> Mirror:
        """With these battles begun, in the first places."""

    def simulator(self, join: Join, joined: Joined) -> Simulator:
        """The built-in simulator, as a federate."""


def lockstep_world(arena: Arena) -> LockstepWorld:
    world: LockstepWorld = load_part(WORLDS[arena.scenario.world].lockstep)(arena)
    return world


def offer_to(world: LockstepWorld, peers: Sequence[Peer], guests: int = 0) -> Join:
    """With the additions that all of them ask for."""
    for name, reason in world.needs().items():
        for peer in peers:
            if name not in peer.description.additions:
                raise OpforError(
                    f'federate {peer.url} lacks the protocol\'s "{name}" addition, which is needed '
                    f"because {reason}. See docs/reference/lockstep-protocol.md."
                )
    asked = set(world.additions).intersection(*(peer.description.additions for peer in peers))
    return world.offer(guests, asked)


def join_for(arena: Arena, **fields: Any) -> Join:
    scenario = arena.scenario
    return Join(
        world=scenario.world,
        scenario=scenario.name,
        fingerprint=arena.fingerprint(),
        settings=scenario.settings.model_dump(mode="json"),
        **fields,
    )


def reset(
    federation: Federation, battles: Battles, places: Indices, arrays: Sequence[Arrays]
) -> list[Arrays]:
    seeds, numbers = battles.random_keys().view(np.uint32).tolist(), battles.numbers.tolist()
    return federation.exchange("reset", places.tolist(), arrays, seeds=seeds, numbers=numbers)


def random_keys(seeds: list[int]) -> npt.NDArray[np.int32]:
    """The keys that `reset` sent as seeds."""
    return np.array(seeds, np.uint32).view(np.int32)
