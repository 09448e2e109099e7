"""A checkpoint's file, as far as the tick after it is restored."""

import random

from opfor.cgf.drivers.live.checkpoints.checkpoint import read_checkpoint
from opfor.cgf.drivers.live.orders.messages import Enquiry, Request
from opfor.errors import OpforError
from tests.fuzz.battle import fresh_battle
from tests.fuzz.edges import as_file, with_other_arrays

MAX_BYTES = 200_000


def seeds(shared):
    with as_file(b"", "saved") as path:
        request = Request(order="save", file=str(path), overwrite=True)
        fresh_battle().keeper.save(request, "command", lambda job: job())
        yield (saved := path.read_bytes())
    yield from (mutate(saved, random.Random(number)) for number in range(20))


mutate = with_other_arrays


def run(data):
    with as_file(data, "fuzz") as path:
        try:
            checkpoint = read_checkpoint(path)
            battle = fresh_battle()
            battle.keeper.restore(checkpoint, path, "command")
        except OpforError as error:
            assert str(error).startswith(str(path))
        else:
            battle.turn()
            battle.world.order_handler.situation(Enquiry(entity=1))
