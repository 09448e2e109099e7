"""The options of every command that can serve the map."""

import functools
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]


def server_options(command: Command) -> Command:
    port = click.option(
        "--web-port", type=click.IntRange(1, 65535), help="The map's port.  [default: a free one]"
    )
    tiles = click.option(
        "--tiles", metavar="URL", help="A tile server for the map, with {z}/{x}/{y}."
    )
    return port(tiles(command))


def map_options(purpose: str) -> Callable[[Command], Command]:
    """Adds --web, with this as its help, --web-port and --tiles."""

    def add(command: Command) -> Command:
        @click.option("--web", is_flag=True, help=purpose)
        @server_options
        @functools.wraps(command)
        def with_map(**options: Any) -> Any:
            if not options["web"] and (options["web_port"] or options["tiles"]):
                raise click.UsageError("--web-port and --tiles need --web.")
            return command(**options)

        return with_map

    return add
