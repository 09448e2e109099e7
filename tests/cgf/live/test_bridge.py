"""`opfor inject --federate`, as others see it on the wire."""

import pytest

from opfor.bridge.dis.layouts import PduType
from tests.cgf.live.test_inject import DEACTIVATED, each_of, entity, pdu, xyz
from tests.federates import built_in, python_example


@pytest.mark.parametrize("simulator", ["built-in", "example with one force"])
def test_a_federates_units_fight_remote_ones(simulator, duel, inject, wire, tmp_path):
    scenario, is_ours = duel(hit_points=1), simulator == "built-in"
    with built_in(scenario) if is_ours else python_example(tmp_path, force="opposing") as served:
        running = inject(scenario, "--dis", wire.url, "--speed", 3, "--federate", served.url)
        near = xyz(each_of(wire, 5)[3].entityLocation)
        wire.send(entity(9, near + 300))
        wire.until(lambda: len(wire.pdus(2)) > 5)
        assert {fire.targetEntityID.entityID for fire in wire.pdus(2)} == {9}

        hit = {"event_id": (9, 1, 1), "target_id": (4177, 2, 3), "result": 1}
        wire.send(pdu(PduType.DETONATION, location_m=near, **hit))
        wire.until(lambda: wire.states()[3].entityAppearance & 24 == 24)
        fired = len(wire.pdus(2))

        def firing():
            return {fire.firingEntityID.entityID for fire in wire.pdus(2)[fired:]}

        wire.until(lambda: firing() >= {1, 2, 4, 5})  # each spots it in its own time
        assert 3 not in firing()

        served.kill()
        assert f"federate {served.url}, at tick" in running.communicate(timeout=60)[1]
    wire.until_all_leave()
    assert running.returncode == 1
    assert all(state.entityAppearance & DEACTIVATED for state in wire.states().values())
