"""`opfor monitor`."""

from typing import TYPE_CHECKING

import click

from opfor.cli.console.output import json_option, note, print_json, say
from opfor.cli.console.status import status
from opfor.cli.shared_options.filters import filter_options
from opfor.cli.shared_options.sources import (
    duration_option,
    port_option,
    source_argument,
    terrain_option,
)
from opfor.cli.shared_options.web import map_options

if TYPE_CHECKING:
    from opfor.bridge.traffic.filters import Filter


@click.command(short_help="Show who is in an exercise and what they send.")
@source_argument
@duration_option
@port_option
@filter_options
@click.option("--pdus", "each_pdu", is_flag=True, help="Print every PDU, field by field.")
@map_options("Serve a map on loopback, and print its address.")
@terrain_option("With --web, draw this elevation under the traffic.")
@json_option
def command(
    source: str,
    duration_s: float | None,
    port: int | None,
    wanted: "Filter",
    each_pdu: bool,
    web: bool,
    web_port: int | None,
    tiles: str | None,
    terrain: tuple[str, ...],
    as_json: bool,
) -> None:
    """Show the entities, senders, PDU rates and shots in SOURCE.

    SOURCE is a capture, - for standard input, or a udp:// URL. The default is loopback
    broadcast, udp://127.255.255.255:3000. Ctrl-C ends listening and prints the summary.
    Filters may be repeated, or given several values with commas between.
    """
    if web and each_pdu:
        raise click.UsageError("Choose one of --web and --pdus.")
    if terrain and not web:
        raise click.UsageError("--terrain needs --web. To check the traffic, use opfor doctor.")
    if web:
        from opfor.cli.web.serve import serve_map

        def announce(url: str) -> None:
            status.end()
            print_json({"url": url}) if as_json else say(f"The map is at {url} (Ctrl-C ends it)")

        return serve_map(
            source,
            web_port=web_port or 0,
            tiles=tiles,
            terrain=terrain,
            duration_s=duration_s,
            wanted=wanted,
            port=port,
            on_ready=announce,
            notify=note,
        )
    from opfor.cli.console.reading import reading
    from opfor.cli.views.monitor import print_summary, watch
    from opfor.cli.views.pdus import print_pdus

    with reading(source, port=port, duration_s=duration_s) as opened:
        if opened.endpoint:
            note(f"Listening on {opened.name}. Ctrl-C stops.")
        if each_pdu:
            if opened.live:
                status.end()  # it would land among the lines of whatever reads stdout
            return print_pdus(opened.pdus(wanted), as_json)
        monitor = watch(opened, wanted)
    for text in monitor.notes():
        note(text)
    if as_json:
        print_json(monitor.summary(opened))
    else:
        print_summary(monitor, opened)
