"""Recording every datagram of a source, byte for byte."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from opfor.bridge.capture.writer import CaptureWriter
from opfor.bridge.overwriting import check_output, written_in_place
from opfor.bridge.traffic.source import Source
from opfor.errors import OpforError


@dataclass(frozen=True)
class Recorded:
    file: str
    datagrams: int
    size_bytes: int
    dropped: int  # by the kernel, before they could be read


def record(
    source: Source,
    file: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    on_start: Callable[[], None] = lambda: None,
) -> Recorded:
    """Write a pcap file until the source ends. It can be read at any moment on the way."""
    path = Path(file)
    check_output(path, source, overwrite)
    batches = iter(source)
    first = list(islice(batches, 1))  # a source that cannot be read fails before the file is made
    with written_in_place(path, overwrite) as opened:
        writer = None
        try:
            writer = CaptureWriter(opened)
            on_start()
            for batch in chain(first, batches):
                writer.write(batch)
        except OSError as error:
            if not (writer and writer.datagrams) and path.is_file():
                opened.close()  # Windows deletes no open file
                path.unlink()  # it would only block a second try
                raise OpforError(f"{path}: not written: {error.strerror or error}.") from None
            raise OpforError(
                f"{path}: recording stopped: {error.strerror or error}. "
                f"The file holds the first {writer.datagrams if writer else 0:,} datagrams."
            ) from None
    return Recorded(str(path), writer.datagrams, writer.size_bytes, source.dropped)
