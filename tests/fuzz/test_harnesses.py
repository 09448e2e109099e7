"""The fuzzers' harnesses, briefly and without atheris, so that they stay in working order."""

import importlib
import random

import pytest

_PARSERS = (
    *("captures", "checkpoints", "controllers", "features", "grounds", "heights", "lockstep"),
    *("msdl", "orders", "pdus", "places", "plans", "rules", "scenarios"),
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("parser", _PARSERS)
def test_seeds_and_a_few_mutations_pass(shared, parser):
    target = importlib.import_module(f"tests.fuzz.{parser}")
    seeds, chance = sorted(target.seeds(shared)), random.Random(1)
    assert len(seeds) > 20
    for seed in chance.sample(seeds, 20):
        target.run(seed)
        target.run(target.mutate(seed, chance))
