"""S1 to S5: vultures against chasing zealots, under each physics."""

from opfor.evolve.evaluation.intervals import mean_of, mean_share
from opfor.evolve.reproduce.claims import Claim, Finding
from opfor.evolve.reproduce.skirmish import published
from opfor.evolve.reproduce.skirmish.plan import CORNERS, SWEEPS, SWEPT_VALUES
from opfor.evolve.reproduce.skirmish.rules import (
    NEAR_RULE,
    POINTS,
    are_above_zero,
    gain,
    is_near,
    level_claim,
)
from opfor.evolve.reproduce.skirmish.trials import WinnerTrials
from opfor.evolve.vocabulary.conduct import Readings

SWEPT_NAMES = {
    "turn_rate_dps": "Turn rate, °/s",
    "acceleration_mps2": "Acceleration, m/s²",
    "top_speed_mps": "Vultures' top speed, m/s",
}
_EASIER = (
    "Our vultures have an easier fight. We could not find the paper's own code. The authors' "
    "nearest version halts a unit after each shot, which the paper does not mention and we leave "
    "out. The level also depends strongly on the weapons: see the table1 preset below."
)


def corner_claims(trials: WinnerTrials) -> list[Claim]:
    fitness = {name: trials.searches.fitness(each) for name, each in CORNERS.items()}
    level = Finding("P4", mean_share(fitness["P4"]), published.CORNERS_QUOTED)
    levels = [
        Finding(name, mean_share(each), published.CORNERS.get(name))
        for name, each in fitness.items()
    ]

    def leads(*pairs: tuple[str, str]) -> list[Finding]:
        return [
            Finding(f"{high} less {low}", gain(fitness[high], fitness[low]), style=POINTS)
            for high, low in pairs
        ]

    of_p4 = leads(("P4", "P3"), ("P4", "P2"), ("P4", "P1"))
    over_p1 = leads(("P2", "P1"), ("P3", "P1"), ("P4", "P1"))
    ceiling = "Scores lie so near the maximum that there is little room for an order."
    return [
        level_claim("S1", "Evolved vultures reach 93.6 % of the maximum.", [level], _EASIER),
        Claim(
            "S2",
            "Instant turns and acceleration (P4) do best.",
            levels + of_p4,
            "P4's lead over each of the others is above zero (S1 judges its level)",
            are_above_zero(of_p4),
            ceiling,
        ),
        _realistic_physics(trials, fitness),
        Claim(
            "S4",
            "The slowest physics (P1) does worst.",
            over_p1,
            "each of the others' lead over P1 is above zero",
            are_above_zero(over_p1),
            ceiling,
        ),
        _sweeps(trials),
    ]


def _realistic_physics(trials: WinnerTrials, fitness: dict[str, Readings]) -> Claim:
    findings, agrees, of_p4 = [], True, fitness["P4"].mean()
    for name in ("P2", "P3"):
        shortfall = gain(fitness["P4"] / of_p4, fitness[name] / of_p4)
        loss = Finding(f"{name}: loss relative to P4", shortfall, published.RELATIVE_LOSS)
        killed, lost = (
            mean_of(trials.read(f"play-{CORNERS[name].name}", key))
            for key in ("zealots_killed", "vultures_lost")
        )
        findings += [
            loss,
            Finding(f"{name}: zealots killed, of 100", killed, style="{:.1f}"),
            Finding(f"{name}: vultures lost, of 8", lost, 1, "{:.1f}"),
        ]
        agrees &= is_near(loss) and killed.value >= 90 and round(lost.value) == 1
    return Claim(
        "S3",
        "P2 and P3 fall about 10 % short of P4, kill nearly all the zealots and lose one vulture.",
        findings,
        f"for each loss {NEAR_RULE}, 90 zealots die, and the vultures lost round to one",
        agrees,
        "As for S1: the fight is easier, so realistic physics costs less.",
    )


def _sweeps(trials: WinnerTrials) -> Claim:
    fitness = trials.searches.fitness
    effects = {name: fitness(high) - fitness(low) for name, (low, _, high) in SWEEPS.items()}
    findings = {
        name: Finding(
            f"{SWEPT_NAMES[name]}: from {low} to {high}", mean_of(effects[name]), None, POINTS
        )
        for name, (low, _, high) in SWEPT_VALUES.items()
    }
    lead = gain(effects["acceleration_mps2"], effects["turn_rate_dps"])
    cause = (
        "A unit moves only along its heading, so a vulture must turn round to retreat and again "
        "to attack, although it need not face its target."
        if lead.high < 0
        else "The effects are small beside the spread of so few runs, with scores near the maximum."
    )
    return Claim(
        "S5",
        "Acceleration matters more than turn rate, and top speed matters a great deal.",
        [*findings.values(), Finding("Acceleration's effect less turn rate's", lead, style=POINTS)],
        "the last difference is above zero, and top speed's effect is above 5 points",
        lead.low > 0 and findings["top_speed_mps"].ours.low > 0.05,
        f"{cause} The paper gives neither the values that it tried nor their results.",
    )
