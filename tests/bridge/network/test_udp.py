import socket
import subprocess
import sys
import time

import pytest

from opfor.bridge.datagrams import address_text
from opfor.bridge.network import udp
from opfor.bridge.network.endpoint import LOOPBACK_GROUP_URL, Endpoint, parse_url
from opfor.bridge.network.udp import Listener, Sender
from opfor.errors import OpforError
from tests.support import free_port, need_program

PAYLOADS = [b"", b"one", bytes(60_000)]


@pytest.fixture
def small_buffer(monkeypatch):
    def grant_little(receiving):
        receiving.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 212_992)
        return False

    monkeypatch.setattr(udp, "_enlarge_buffer", grant_little)


def hear(listener, count):
    heard, deadline_s = [], time.monotonic() + 30
    while len(heard) + listener.dropped < count and time.monotonic() < deadline_s:
        heard += listener.receive(0.02).payloads()
    return heard


@pytest.mark.parametrize("place", ["127.255.255.255:{}", "239.1.2.3:{}?interface=127.0.0.1&ttl=1"])
def test_shared_ports_give_everything_to_everyone(place):
    url = "udp://" + place.format(free_port())
    with Listener(url) as first, Listener(url) as second, Sender(url) as sender:
        sender.send(PAYLOADS)
        assert hear(first, 3) == hear(second, 3) == PAYLOADS


def test_the_default_of_other_systems_is_shared_and_stays_on_loopback(monkeypatch):
    monkeypatch.setattr(udp, "_MACOS", True)
    url = LOOPBACK_GROUP_URL.replace(":3000", f":{free_port()}")
    with Listener(url) as first, Listener(url) as second, Sender(url) as sender:
        sender.send(PAYLOADS)
        assert hear(first, 3) == hear(second, 3) == PAYLOADS
        assert sender.sources[0][0] == "127.0.0.1"


@pytest.mark.parametrize(
    ("system", "at", "bound"),
    [
        ("_WINDOWS", Endpoint("239.1.2.3", 1, "multicast", "127.0.0.1"), "127.0.0.1"),
        ("_WINDOWS", Endpoint("239.1.2.3", 1, "multicast"), "0.0.0.0"),
        ("_WINDOWS", Endpoint("127.255.255.255", 1, "broadcast"), "127.0.0.1"),
        ("_MACOS", Endpoint("255.255.255.255", 1, "broadcast"), "0.0.0.0"),
        ("_MACOS", Endpoint("239.1.2.3", 1, "multicast"), "239.1.2.3"),
    ],
)
def test_other_systems_are_given_an_address_that_they_can_bind(monkeypatch, system, at, bound):
    for each in ("_WINDOWS", "_MACOS"):
        monkeypatch.setattr(udp, each, each == system)
    assert udp._address_to_bind(at) == bound


def test_a_simulator_keeps_its_unicast_traffic():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as simulator:
        simulator.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        simulator.bind(("127.0.0.1", 0))
        port = simulator.getsockname()[1]
        with pytest.raises(OpforError, match=r"tcpdump .* \| opfor monitor -"):
            Listener(f"udp://127.0.0.1:{port}")
        with Listener(f"udp://127.255.255.255:{port}"), Sender(f"udp://127.0.0.1:{port}") as sender:
            sender.send([b"yours"])
            simulator.settimeout(30)
            assert simulator.recv(100) == b"yours"


def test_several_destinations_and_bounded_batches():
    closed, *urls = (f"udp://127.0.0.{host}:{free_port()}" for host in (1, 2, 3))
    with Listener(urls[0]) as first, Listener(urls[1]) as second, Sender(closed, *urls) as sender:
        sender.send(PAYLOADS)
        batch = first.receive(30, max_datagrams=2)
        assert batch.payloads() + hear(first, 1) == hear(second, 3) == PAYLOADS
        assert (address_text(batch.source_address[0]), batch.source_port[0]) == sender.sources[1]
        assert sender.failed == 0


@pytest.mark.linux
def test_a_small_buffer_outlasts_a_busy_reader_and_drops_are_counted(small_buffer):
    url = f"udp://127.0.0.1:{free_port()}"
    with Listener(url) as listener, Sender(url) as sender:
        for _ in range(50):
            sender.send([bytes(144)] * 100)
            time.sleep(0.005)
        heard = hear(listener, 5000)
        assert len(heard) + listener.dropped == 5000
        assert len(heard) > 1000  # twice what the socket alone holds

        sender.send([bytes(60_000)] * 1500)  # more than the backlog
        heard = hear(listener, 6500 - len(heard))
        assert 0 < len(heard) < 1500 <= len(heard) + listener.dropped


def test_subnet_broadcast_is_recognised_and_shared():
    unshare = [need_program("unshare"), "--net", "--map-root-user"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("network namespaces are not allowed")
    network = (
        "ip link add v0 type veth peer name v1 && ip address add 10.9.8.1/26 dev v0 && "
        "ip link set v0 up && ip link set v1 up && ip link set lo up"
    )
    script = (
        "from opfor.bridge.network.udp import Listener, Sender\n"
        "url = 'udp://10.9.8.63:3000'\n"
        "with Listener(url) as one, Listener(url) as two, Sender(url) as sender:\n"
        "    sender.send([b'x'])\n"
        "    assert len(one.receive(30, 1)) == len(two.receive(30, 1)) == 1"
    )
    shell = ["sh", "-c", f'{network} && "$0" -c "$1"', sys.executable, script]
    subprocess.run([*unshare, *shell], check=True)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("tcp://127.0.0.1:3000", "expected udp://"),
        ("udp://:3000", "0.0.0.0"),
        ("udp://127.0.0.1:70000", "out of range"),
        ("udp://127.0.0.1?tll=2", 'Did you mean "ttl"'),
        ("udp://127.0.0.1?ttl=256", "1 to 255"),
        ("udp://127.0.0.1?interface=eth9", "IPv4 address"),
    ],
)
def test_bad_urls(url, message):
    with pytest.raises(OpforError, match=message):
        parse_url(url)


@pytest.mark.parametrize(
    ("at", "to", "takes"),
    [
        ("127.0.0.1:3000", "127.0.0.1:3000", True),
        ("0.0.0.0:3000", "127.0.0.1:3000", True),
        ("127.0.0.1:3000", "0.0.0.0:3000", True),
        ("127.0.0.1:3001", "127.0.0.1:3000", False),
        ("0.0.0.0:3000", "127.255.255.255:3000", False),
    ],
)
def test_which_listeners_would_take_a_receivers_port(at, to, takes):
    assert parse_url(f"udp://{at}").takes_traffic_of(parse_url(f"udp://{to}")) == takes
