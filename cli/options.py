"""The arguments and options of every command that reads DIS.

@click.command()
@source_argument
@port_option
@filter_options
def command(source: str, port: int | None, wanted: "Filter") -> None:
    with reading(source, port=port) as opened:
        for pdus in opened.pdus(wanted): ...
"""

import contextlib
import functools
import math
import re
import signal
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

from opfor.bridge.endpoint import DEFAULT_URL
from opfor.cli.output import note
from opfor.errors import suggest

if TYPE_CHECKING:
    from opfor.bridge.source import Source


class Seconds(click.FloatRange):
    """A time that is not negative. click's ranges let NaN through."""

    name = "seconds"

    def __init__(self) -> None:
        super().__init__(min=0)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        if math.isnan(seconds):
            self.fail(f"{value} is not a number.", param, ctx)
        return seconds


source_argument = click.argument("source", default=DEFAULT_URL)
port_option = click.option(
    "--port",
    type=click.IntRange(1, 65535),
    help="The UDP port that carries DIS in a capture.  [default: found from the traffic]",
)
duration_option = click.option(
    "--duration", "duration_s", type=Seconds(), metavar="S", help="Stop after this many seconds."
)


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --exercise, --sender, --force, --type, --start and --end, as one `wanted` filter."""

    @_list_option("--exercise", "exercises", "N", _byte, "Only this exercise.")
    @_list_option("--sender", "senders", "SITE[:APP]", _sender, "Only this site or application.")
    @_list_option("--force", "forces", "FORCE", _force, "Only this force: a name or number.")
    @_list_option("--type", "pdu_types", "TYPE", _pdu_type, "Only this PDU type: a name or number.")
    @click.option(
        "--start",
        "start_s",
        type=Seconds(),
        default=0.0,
        metavar="S",
        help="Only from this many seconds after the first datagram.",
    )
    @click.option(
        "--end", "end_s", type=Seconds(), default=math.inf, metavar="S", help="Only up to then."
    )
    @functools.wraps(command)
    def with_filter(**options: Any) -> Any:
        from opfor.bridge.filters import Filter

        wanted = Filter(**{name: options.pop(name) for name in Filter.__dataclass_fields__})
        if wanted.end_s < wanted.start_s:
            raise click.UsageError("--end is before --start.")
        return command(wanted=wanted, **options)

    return with_filter


@contextlib.contextmanager
def reading(
    source: str, *, port: int | None = None, duration_s: float | None = None
) -> Iterator["Source"]:
    """Open a source, and print its notes at the end.

    Ctrl-C or SIGTERM ends a live source as if its time were up, so nothing heard is lost. A
    second signal interrupts as usual.
    """
    from opfor.bridge.source import open_source

    with open_source(source, port=port, duration_s=duration_s) as opened:
        numbers = (signal.SIGINT, signal.SIGTERM) if opened.live else ()
        handlers = {number: signal.getsignal(number) for number in numbers}

        def restore() -> None:
            for number, handler in handlers.items():
                signal.signal(number, handler)

        def stop(*_: object) -> None:
            opened.stop()
            restore()

        for number in handlers:
            signal.signal(number, stop)
        try:
            yield opened
        finally:
            restore()
    for text in opened.notes:
        note(text)


def _list_option(
    flag: str, name: str, metavar: str, parse: Callable[[str], Any], help_text: str
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """An option that may be repeated, or given several values with commas between."""

    def parse_all(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[Any, ...]:
        return tuple(parse(word.strip()) for words in given for word in words.split(","))

    return click.option(
        flag, name, metavar=metavar, multiple=True, callback=parse_all, help=help_text
    )


def _byte(word: str) -> int:
    if not re.fullmatch(r"\d{1,3}", word) or int(word) > 255:
        raise click.BadParameter(f'"{word}" is not a number from 0 to 255.')
    return int(word)


def _sender(word: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,5}(:\d{1,5})?", word) or max(map(int, word.split(":"))) > 65535:
        raise click.BadParameter(f'"{word}" is not a site or site:application, such as 1:3001.')
    return tuple(map(int, word.split(":")))


def _force(word: str) -> int:
    from opfor.bridge.dis.names import force_name

    return _named(word, force_name, "a force")


def _pdu_type(word: str) -> int:
    from opfor.bridge.dis.names import pdu_type_name

    return _named(word, pdu_type_name, "a PDU type")


def _named(word: str, name_of: Callable[[int], str], what: str) -> int:
    """A number, or its name in any case and with any punctuation."""
    if word.isdecimal():
        return _byte(word)
    names = {number: _slug(name_of(number)) for number in range(256)}
    for number, name in names.items():
        if name.replace("-", "") == _slug(word).replace("-", ""):
            return number
    offered = [name for name in names.values() if not name[-1].isdigit()]
    raise click.BadParameter(f'"{word}" is not {what}. {suggest(word, offered)}')


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower())
