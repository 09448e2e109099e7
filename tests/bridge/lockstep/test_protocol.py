"""The two ends of the protocol, joined without a socket."""

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from opfor.bridge.lockstep.messages import Description, Join, Joined, Layout, ProtocolError, control
from opfor.bridge.lockstep.responder import Responder
from opfor.bridge.lockstep.security import Key, checked_url, write_key
from opfor.bridge.lockstep.session import Session
from opfor.errors import OpforError

PAIRS = Layout(dtype="<f4", columns=["a", "b"], per_unit=True)
JOIN = Join(
    **dict.fromkeys(["world", "scenario", "fingerprint"], "echo"),
    step_s=1.0,
    units=[{}] * 20,
    settings={},
    arrays={"units": PAIRS},
)
ANYTHING = st.recursive(
    st.none() | st.integers(-2, 2) | st.floats() | st.binary() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.just("units"), inner),
    max_leaves=4,
)


class Echo:
    joined = Joined()
    reset = step = staticmethod(lambda _, arrays: arrays)


def started():
    responder = Responder(Description(name="echo", world="echo"), lambda join: Echo())

    def ask(data):
        return responder.answer(b"client", data, lambda client: True)

    session = Session(JOIN, ask(control("join", **JOIN.model_dump())))
    units = {"units": np.zeros((20, 2))}
    session.accept(ask(session.request("reset", [0], units, seeds=[1], numbers=[0])))
    return session, ask


@given(arrays("f4", (20, 2), elements=st.floats(-1e9, 1e9, width=32)), st.integers(0, 39))
def test_numbers_keep_their_bits_and_a_nan_anywhere_is_found(units, index):
    session, ask = started()
    echoed = session.accept(ask(session.request("step", [0], {"units": units})))
    assert (echoed["units"].tobytes(), session.tick) == (units.tobytes(), 1)
    units.flat[index] = np.nan
    with pytest.raises(ProtocolError, match=f"{'ab'[index % 2]} = NaN in row {index // 2} "):
        session.accept(ask(session.request("step", [0], {"units": units})))


@given(
    st.binary() | ANYTHING.map(lambda a: msgpack.packb({"type": "state", "tick": 1, "arrays": a}))
)
def test_no_reply_raises_anything_else(reply):
    session, _ = started()
    session.request("step", [0], {})
    with pytest.raises(ProtocolError):
        session.accept(reply)


@pytest.mark.parametrize("url", ["tcp://*:5555", "tcp://0.0.0.0:1", "tcp://sim.example:5555"])
def test_beyond_loopback_needs_a_key_or_the_word(url, tmp_path):
    with pytest.raises(OpforError, match="needs a key"):
        checked_url(url, None, insecure=False)
    write_key(tmp_path / "key")
    assert checked_url(url, Key.read(tmp_path / "key"), False) == checked_url(url, None, True)


def test_a_key_is_never_overwritten_and_a_bad_one_is_named(tmp_path):
    (file := tmp_path / "key").write_text('{"public": "a", "secret": "b"}')
    with pytest.raises(FileExistsError):
        write_key(file)
    with pytest.raises(OpforError, match="is not a key"):
        Key.read(file)
