"""Values at the edges of their types, which changing random bytes would seldom make."""

import contextlib
import io
import math
import re
import struct
import tempfile
from pathlib import Path

import numpy as np

_ORDINARY = (0, 1e-40, 1e9, -1e9, 3e38, math.inf, -math.inf, math.nan)
REALS = [
    *(struct.pack(">f", value) for value in _ORDINARY),
    *(struct.pack(">d", value) for value in (*_ORDINARY, 1e-320, 1e160, 1.7e308, -1.7e308)),
]
WHOLES = [
    value.to_bytes(size, order)
    for value in (0, 1, 3, 6, 8, 12, 17, 44, 67, 0x2000, 0x7FFF, 0xFFFF, 2**31, 2**32 - 1)
    for size in (1, 2, 4)
    for order in ("big", "little")
    if value < 256**size
]


def with_edges(data, values, random):
    """A few stretches overwritten, mostly on their natural boundaries. All else keeps its place."""
    changed = bytearray(data)
    for value in random.choices(values, k=random.randint(1, 6)):
        step = len(value) if random.random() < 0.7 else 1
        at = random.randrange(0, max(len(data) - len(value), 1), step)
        changed[at : at + len(value)] = value
    return bytes(changed)


_IN_TEXT = (
    '0 -0.0 1 -1 2 0.5 0.001 1e-320 90 -180 360 1000 60000 1e6 -1e6 1e7 1e39 1.7e308 true false "" '
    '[] {} [0,0] [[0,0]] [1,0] [0,1e6] [[]] [{}] "a" ["a"] "\\u0000" "\\u0130" "0N,0E" "90S,180W" '
    '"11SNV3606" 18446744073709551615 -18446744073709551615'
)
IN_TOML, IN_JSON = (f"{_IN_TEXT} {own}".encode().split() for own in ("nan inf 2026-01-01", "null"))
_VALUE = re.compile(rb'"[^"\n]*"(?!:)|(?<![\w."])-?\d[\d.e]*|true|false')
_NEST = re.compile(rb"(?<=[=:,] )(\[[^][]*\]|\{[^{}]*\})")


def with_other_values(text, values, random):
    """TOML or JSON in which a few values become an edge or another's, so that it still parses."""
    for _ in range(random.randint(1, 3)):
        if found := list((_NEST if random.random() < 0.2 else _VALUE).finditer(text)):
            value = random.choice([random.choice(values), random.choice(found)[0]])
            start, end = random.choice(found).span()
            text = text[:start] + value + text[end:]
    return text


def with_other_lines(toml, random):
    """Values are changed, or a line is dropped or moved."""
    if random.random() < 0.7:
        return with_other_values(toml, IN_TOML, random)
    lines = toml.split(b"\n")
    line = lines.pop(random.randrange(len(lines)))
    lines.insert(random.randint(0, len(lines)), random.choice([line, b""]))
    return b"\n".join(lines)


def with_other_arrays(archive, random):
    """An .npz file in which one array is changed, with checksums that still hold."""
    try:
        with np.load(io.BytesIO(archive)) as file:
            arrays = dict(file)
        name = random.choice(sorted(arrays))
        array = arrays.pop(name)
        if array.tobytes().startswith(b'{"'):
            text = with_other_values(array.tobytes(), IN_JSON, random)
            arrays[name] = np.frombuffer(text, np.uint8)
        elif random.random() < 0.6:
            data = with_edges(array.tobytes(), random.choice([REALS, WHOLES]), random)
            arrays[name] = np.frombuffer(data, array.dtype, array.size).reshape(array.shape)
        elif random.random() < 0.9:
            flat = array.ravel()
            arrays[name] = random.choice(
                [flat, flat[:1], flat[:0], flat[::-1], array[None], array.T, np.array("a")]
            ).astype(random.choice([array.dtype, array.dtype, "U3", "f8", "i1"]))
    except Exception:  # noqa: BLE001 (an earlier change has spoilt it)
        return with_edges(archive, WHOLES, random)
    np.savez(changed := io.BytesIO(), **arrays)
    return changed.getvalue()


@contextlib.contextmanager
def as_file(data, name):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data)
        yield path
