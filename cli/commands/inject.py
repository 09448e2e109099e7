"""`opfor inject`."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from opfor.bridge.network.endpoint import DEFAULT_URL
from opfor.cli.console.output import json_option, note, print_json, say
from opfor.cli.console.status import status
from opfor.cli.shared_options.battles import controller_option, seed_option
from opfor.cli.shared_options.federates import federate_options, federates_from
from opfor.cli.shared_options.sources import Seconds
from opfor.cli.shared_options.web import map_options

if TYPE_CHECKING:
    from opfor.cgf.drivers.live.result import Injected, Status


@click.command(short_help="Put a scenario's forces on a DIS network.")
@click.argument("scenario")
@controller_option
@click.option(
    "--force",
    type=click.Choice(["opposing", "friendly", "all"], case_sensitive=False),
    help="Which to play.  [default: the scenario's]",
)
@click.option(
    "--dis",
    multiple=True,
    metavar="URL",
    help=f"Where to send. Repeat it for several hosts.  [default: {DEFAULT_URL}]",
)
@click.option("--listen", metavar="URL", help="Where to receive, if that differs.")
@click.option(
    "--duration", "duration_s", type=Seconds(), metavar="S", help="Stop after S simulated seconds."
)
@click.option("--until-decided", is_flag=True, help="Stop where the offline battle would.")
@click.option("--speed", default=1.0, metavar="X", help="Run X simulated seconds a second.")
@seed_option
@click.option("--hold-fire", is_flag=True, help="Move, but do not shoot.")
@click.option("--wait-for-start", is_flag=True, help="Stay frozen until a Start/Resume PDU comes.")
@click.option("--restore", metavar="FILE", help='Go on from a checkpoint, or from the "latest".')
@click.option(
    "--autosave",
    "autosave_s",
    type=Seconds(),
    default=60,
    metavar="S",
    help="Save a checkpoint this often, or with 0 never.  [default: 60]",
)
@click.option("--exercise", type=click.IntRange(1, 255), metavar="N", help="[default: 1]")
@click.option("--site", type=click.IntRange(1, 65534), metavar="N", help="[default: 4177]")
@click.option(
    "--application",
    type=click.IntRange(1, 65534),
    metavar="N",
    help="[default: 1 for friendly, 2 for opposing, 3 for all]",
)
@click.option(
    "--dis-version", "version", type=click.IntRange(6, 7), metavar="N", help="[default: 7]"
)
@click.option("--bundle/--no-bundle", default=None, help="Send several PDUs in a datagram.")
@click.option("--record", metavar="FILE", help="Write the exercise and its orders, for review.")
@click.option("--overwrite", is_flag=True, help="Replace a recording that exists.")
@map_options("Serve a map on loopback, from which you can give orders.")
@federate_options
@json_option
def command(
    scenario: str, web: bool, web_port: int | None, tiles: str | None, as_json: bool, **options: Any
) -> None:
    """Play a force of SCENARIO in a DIS exercise, until Ctrl-C.

    Its units fight the entities that other simulators send, and are deactivated on exit.
    Identifiers, the version and bundling can also be set in the scenario's [dis] table.
    While it runs, `opfor order` commands it.
    """
    from opfor.cgf.drivers.live.inject import inject

    play: Callable[..., Injected] = inject
    if web:
        from opfor.cli.web.command_post import inject_with_map

        play = partial(inject_with_map, web_port=web_port or 0, tiles=tiles)

    status.show("Getting ready: compiling, on a first run, and then listening for others.")
    federates = federates_from(options.pop("urls"), options, lambda late: status.show(late.detail))
    result = play(
        scenario,
        **options,
        federates=federates,
        notify=note,
        progress=lambda now: status.show(_in_words(now)),
    )
    if as_json:
        print_json(asdict(result))
    else:
        say(f"{_in_words(result)}\nScore {result.score:.4f}, digest {result.digest}.")


def _in_words(now: "Status") -> str:
    return (
        f"{now.simulated_s:,.1f} s{', frozen' if now.frozen else ''}: "
        f"{now.own_alive:,} units alive, {now.own_destroyed:,} destroyed, "
        f"{now.shots:,} shots, {now.remote_entities:,} remote entities."
    )
