"""Whether a live battle is over, and who has won, where others' units may be yet to be heard."""

from opfor.cgf.drivers.live.live_world import Outcome
from opfor.cgf.skirmish.adapters.live.enemies import Enemies
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.state.codes import OURS, THEIRS


def is_decided(battle: Stepper, played: list[int], enemies: Enemies) -> bool:
    world = battle.world
    if not battle.decided()[0]:
        return False
    empty = [side for side in (OURS, THEIRS) if not (world.sides.living + world.sides.due)[side]]
    has_run_its_course = not empty or world.clocks.tick[0] >= world.rules.last_tick[0]
    return bool(has_run_its_course or any(_is_beaten(side, played, enemies) for side in empty))


def outcome_of(battle: Stepper, played: list[int], enemies: Enemies) -> Outcome:
    judged = battle.outcomes()[0]
    score, won = float(judged["score"]), bool(judged["won"])
    if played == [THEIRS]:  # what one side gains, the other loses
        score, won = 1 - score, bool(judged["damage_taken"] == 1 > judged["damage_dealt"])
    for side in () if enemies.are_all_known else played:
        heard, destroyed, _ = enemies.ledger.count(1 - side)
        won &= not 0 < heard == destroyed
    return Outcome(score, f"{judged['digest']:016x}", won)


def _is_beaten(side: int, played: list[int], enemies: Enemies) -> bool:
    """Of a side that has nobody in the fight. One that is unheard, or has only left, is not."""
    heard, destroyed, present = enemies.ledger.count(side)
    if side in played and not heard:
        return True
    has_lost = side in played or destroyed > 0
    return has_lost and not present and enemies.are_all_known
