"""The one outside host that the page may ask for anything: a tile server that the user names."""

import re
from dataclasses import dataclass

from opfor.errors import OpforError

_ADDRESS = re.compile(r"(https?://)(\{s\}\.)?([A-Za-z0-9][A-Za-z0-9.-]*(?::[0-9]{1,5})?)/\S*")
_FIELDS = {"x", "y", "z"}
_OTHER_FIELDS = {"s", "r"}


@dataclass(frozen=True)
class Tiles:
    template: str
    host: str
    origin: str  # as a Content-Security-Policy names it


def parse_tiles(template: str) -> Tiles:
    address = _ADDRESS.fullmatch(template)
    fields = set(re.findall(r"\{(.*?)\}", template.replace("{-y}", "{y}")))
    if not address or fields - _OTHER_FIELDS != _FIELDS:
        raise OpforError(
            f'--tiles: "{template}" is not a tile address. Give an http or https URL with '
            "{z}, {x} and {y} in it, such as http://127.0.0.1:8080/{z}/{x}/{y}.png."
        )
    scheme, subdomain, host = address.groups()
    return Tiles(template, host, f"{scheme}{'*.' if subdomain else ''}{host}")
