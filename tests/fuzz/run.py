"""Fuzzes one parser with atheris: `python -m tests.fuzz.run PARSER`.

Any exception or warning is a finding, and so is an input that takes 20 s or 2 GB. It is saved in
the corpus folder. Options that are not listed here go to libFuzzer.
"""

import argparse
import importlib
import logging
import os
import pkgutil
import random
import sys
import tempfile
import time
import warnings
from pathlib import Path

import atheris
from atheris.import_hook import HookManager

import opfor

# The modules whose branches guide each. None may hold a kernel: numba cannot read traced bytecode.
_TRACED = {
    "captures": ["bridge"],
    "checkpoints": ["cgf.drivers.live.checkpoints", "cgf.skirmish.adapters.live.saving"],
    "controllers": ["scenarios.toml_file", "cgf.controller", "cgf.skirmish.controllers.tactics"],
    "features": ["scenarios.terrain"],
    "grounds": ["scenarios.terrain", "bridge.array_files"],
    "heights": ["scenarios.terrain"],
    "lockstep": ["bridge", "cgf.drivers.lockstep"],
    "msdl": ["scenarios.from_msdl"],
    "orders": ["cgf.drivers.live.orders", "cgf.skirmish.orders.live.order_handler"],
    "pdus": ["bridge", "review"],
    "places": ["scenarios.places", "scenarios.mgrs"],
    "plans": ["cli.web.plan"],
    "rules": ["cgf.skirmish.tactics.sentences"],
    "scenarios": ["scenarios"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parser", choices=_TRACED)
    parser.add_argument("--cpu-seconds", type=float, default=600)
    parser.add_argument("--shared", type=Path, default=os.environ.get("OPFOR_SHARED", "../shared"))
    parser.add_argument("--corpus", type=Path, help="a folder to keep inputs in between runs")
    options, for_libfuzzer = parser.parse_known_args()

    modules = (module.name for module in pkgutil.walk_packages(opfor.__path__, "opfor."))
    traced = tuple(f"opfor.{name}" for name in _TRACED[options.parser])
    untraced = [name for name in modules if not name.startswith(traced)]
    corpus = options.corpus or Path(tempfile.mkdtemp(prefix="opfor-fuzz-"))
    corpus.mkdir(parents=True, exist_ok=True)
    # Branches only: atheris 3.0 never frees a traced comparison's result, and ours are arrays.
    with HookManager({"opfor"}, set(untraced), enable_loader_override=True, trace_dataflow=False):
        target = importlib.import_module(f"tests.fuzz.{options.parser}")
        for number, seed in enumerate(target.seeds(options.shared)):
            (corpus / f"seed-{number}").write_bytes(seed)

    warnings.simplefilter("error")
    logging.disable()  # notes on scenarios
    began_s, runs = time.process_time(), 0

    def run(data):
        nonlocal runs
        target.run(data)
        runs += 1
        if (used_s := time.process_time() - began_s) >= options.cpu_seconds:
            print(f"Nothing found in {runs:,} runs and {used_s:.0f} s of CPU.", flush=True)
            os._exit(0)  # libFuzzer would take an ordinary exit for a crash

    def mutate(data, max_size, seed):
        if seed % 4 == 0:
            return atheris.Mutate(data, max_size)
        return target.mutate(data, random.Random(seed))[:max_size]

    limits = [f"-max_len={target.MAX_BYTES}", "-timeout=20", "-rss_limit_mb=2048"]
    keeping = ["-keep_seed=1", "-reduce_inputs=0"]  # numpy's branches are not traced
    arguments = [str(corpus), f"-artifact_prefix={corpus}/", *limits, *keeping, *for_libfuzzer]
    atheris.Setup([sys.argv[0], *arguments], run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
