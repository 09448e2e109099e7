"""Drive Taylor's search from your own loop: python examples/evolve_asteroids.py GENERATIONS FILE"""

import sys
from pathlib import Path

import numpy as np

from opfor.cgf.asteroids.batch import play
from opfor.cgf.asteroids.designs import TableDesign, player_of
from opfor.cgf.asteroids.world import new_world
from opfor.evolve.genome import SearchSpace
from opfor.evolve.optimisers.taylor import TaylorGA
from opfor.scenarios.load import load_scenario

SEED = 1

generations, out = int(sys.argv[1]), Path(sys.argv[2])
scenario = load_scenario("asteroids").settings
world, first_key = new_world(scenario), np.random.SeedSequence(SEED).generate_state(1)
search = TaylorGA(SearchSpace(TableDesign.of(scenario.table), ("",)), SEED)
for _ in range(generations):
    proposal = search.ask()
    keys = (first_key + proposal.battles).astype(np.int32)
    tables = [player_of(proposal.candidates, index) for index in range(len(proposal.candidates))]
    print(search.tell(np.array([play(world, table, keys)["score"] for table in tables])))
winner, _ = search.finalists()
command = f"python examples/evolve_asteroids.py {generations} {out.name}"
out.write_text(winner.pick(0, command=command).to_toml())
