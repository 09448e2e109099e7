"""`opfor plan`."""

import logging
from typing import Any

import click

from opfor.cli.console.output import json_option, note, print_json, say
from opfor.cli.console.status import status
from opfor.cli.shared_options.new_scenario import new_scenario_options
from opfor.cli.shared_options.web import server_options


@click.command(short_help="Edit a scenario on the map, and try, evolve and inject it from there.")
@click.argument("scenario")
@new_scenario_options
@server_options
@json_option
def command(scenario: str, web_port: int | None, as_json: bool, **options: Any) -> None:
    """Edit the file SCENARIO in a browser, until Ctrl-C. It prints the link to open.

    With --terrain or --like, it begins a new file, as `opfor scenario new` does.
    """
    from opfor.cli.web.plan.serve import serve_plan

    def announce(link: str) -> None:
        status.end()
        print_json({"url": link}) if as_json else say(f"Open {link} to plan. Ctrl-C ends it.")

    logging.getLogger("opfor").setLevel(logging.ERROR)  # the page shows what is adjusted
    serve_plan(scenario, web_port=web_port or 0, on_ready=announce, notify=note, **options)
