"""What a live run tells its caller, as it goes and at its end."""

from dataclasses import dataclass

import numpy as np

from opfor.bridge.dis.fields import damage_levels, id_text, key_text
from opfor.bridge.dis.layouts import DESTROYED
from opfor.bridge.exercise.member import Traffic
from opfor.bridge.exercise.remote import is_unit
from opfor.cgf.drivers.live.orders.messages import LogEntry
from opfor.cgf.drivers.live.pacing import Pacer
from opfor.cgf.drivers.live.player import Player


@dataclass(frozen=True)
class Status:
    simulated_s: float
    frozen: bool
    own_alive: int
    own_destroyed: int
    remote_entities: int  # followed now
    shots: int


@dataclass(frozen=True)
class Injected(Status):
    ended: str  # "duration", "decided", "terminated" or "stopped"
    score: float
    digest: str
    won: bool
    ticks: int
    identifiers: str  # "site:application"
    alive: list[str]  # platforms and life forms, ours and others', as last reported
    destroyed: list[str]
    remote_seen: int
    remote_refused: int  # reports of entities for which there was no room
    detonations_heard: int
    detonations_repeated: int
    hits_taken: int  # direct ones
    pdus: Traffic
    overruns: int
    tick_p99_ms: float  # from when a tick was due to its last datagram
    orders: list[LogEntry]


def status_of(player: Player) -> Status:
    ours = player.world.stand()
    wrecked = damage_levels(ours.appearance) == DESTROYED
    return Status(
        simulated_s=round(player.ticks * player.world.tick_s, 6),
        frozen=player.frozen,
        own_alive=int(np.count_nonzero(ours.present & ~wrecked)),
        own_destroyed=int(np.count_nonzero(ours.present & wrecked)),
        remote_entities=len(player.member.remote.active_rows()),
        shots=player.member.gunnery.fired,
    )


def result_of(player: Player, pacer: Pacer) -> Injected:
    member, ours = player.member, player.world.stand()
    membership, remote = member.membership, member.remote
    theirs = remote.states(remote.table.rows())
    theirs = theirs[is_unit(theirs["entity_type"])]
    ids = np.concatenate(
        [membership.ids(player.world.roster.number[ours.present]), theirs["entity_id"]]
    )
    appearance = np.concatenate([ours.appearance[ours.present], theirs["appearance"]])
    wrecked = damage_levels(appearance) == DESTROYED
    return Injected(
        **vars(status_of(player)),
        **vars(player.world.outcome()),
        ended=player.ending or "stopped",
        ticks=player.ticks,
        identifiers=membership.identifiers,
        alive=list(map(id_text, ids[~wrecked].tolist())),
        destroyed=[*map(id_text, ids[wrecked].tolist()), *map(key_text, remote.dropped_wrecks())],
        remote_seen=remote.seen,
        remote_refused=remote.table.refused,
        detonations_heard=member.incoming.heard,
        detonations_repeated=member.incoming.repeats,
        hits_taken=member.incoming.direct_hits,
        pdus=member.traffic,
        overruns=pacer.overruns,
        tick_p99_ms=round(pacer.percentile_s(99) * 1000, 2),
        orders=player.world.order_handler.log if player.world.order_handler else [],
    )
