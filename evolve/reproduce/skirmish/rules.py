"""What the verdicts on levels and on orders rest on."""

from collections.abc import Sequence

from opfor.evolve.evaluation.intervals import Estimate, mean_of
from opfor.evolve.reproduce.claims import Claim, Finding
from opfor.evolve.vocabulary.conduct import Readings

POINTS = "{:+.1%}"
METRES = "{:.0f} m"
TOLERANCE = 0.03  # for the paper's own sampling error, which it does not give
NEAR_RULE = f"the paper's figure is within {100 * TOLERANCE:.0f} points of our interval"


def gain(first: Readings, second: Readings) -> Estimate:
    """`first` less `second`, paired by seed or layout over those that both have."""
    shared = min(len(first), len(second))
    return mean_of(first[:shared] - second[:shared])


def is_near(finding: Finding) -> bool:
    low, high = finding.ours.low - TOLERANCE, finding.ours.high + TOLERANCE
    return finding.paper is not None and low <= finding.paper <= high


def are_above_zero(findings: Sequence[Finding]) -> bool:
    return all(each.ours.low > 0 for each in findings)


def level_claim(number: str, says: str, findings: Sequence[Finding], cause: str) -> Claim:
    return Claim(number, says, findings, NEAR_RULE, all(map(is_near, findings)), cause)
