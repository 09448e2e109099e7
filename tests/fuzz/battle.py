"""One live battle for orders and checkpoints to be tried on, put back as it was each time."""

import functools

from tests.cgf.live.unplugged import Run


@functools.cache
def _battle_and_start():
    battle = Run()
    battle.turn()
    return battle, battle.world.save()


def fresh_battle():
    battle, start = _battle_and_start()
    battle.world.restore(start)
    return battle
