"""What Windows and macOS do differently, as far as it can be staged here."""

import asyncio
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import zmq
from packaging.requirements import Requirement

from opfor import signals
from opfor.bridge.lockstep.security import Key, admitting
from opfor.bridge.network import inbox
from opfor.cgf.drivers.live.link import open_link
from opfor.cgf.drivers.live.loop import _signals_setting
from tests.support import free_port

ROOT = Path(__file__).parent.parent


def test_keys_are_checked_where_asyncio_cannot_watch_a_socket(monkeypatch):
    monkeypatch.setattr(
        asyncio.SelectorEventLoop, "add_reader", asyncio.AbstractEventLoop.add_reader
    )
    key, other = (Key(*(half.decode() for half in zmq.curve_keypair())) for _ in range(2))
    with zmq.Context() as context, admitting(context, key), context.socket(zmq.PULL) as server:
        server.curve_server, server.curve_secretkey = True, key.secret.encode()
        port = server.bind_to_random_port("tcp://127.0.0.1")
        for own, event in (
            (other, zmq.EVENT_HANDSHAKE_FAILED_AUTH),
            (key, zmq.EVENT_HANDSHAKE_SUCCEEDED),
        ):
            with context.socket(zmq.PUSH) as client, client.get_monitor_socket(event) as news:
                client.linger, client.curve_serverkey = 0, key.public.encode()
                client.curve_publickey, client.curve_secretkey = (
                    own.public.encode(),
                    own.secret.encode(),
                )
                client.connect(f"tcp://127.0.0.1:{port}")
                assert news.poll(20_000)
                client.disable_monitor()


def test_a_closing_console_waits_for_the_goodbye(monkeypatch):
    handlers, happened, stop = [], [], threading.Event()

    def set_handler(handler, add):
        (handlers.append if add else handlers.remove)(handler)

    kernel32 = SimpleNamespace(SetConsoleCtrlHandler=set_handler)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel32), raising=False)
    monkeypatch.setattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE, raising=False)
    monkeypatch.setattr(signal, "SIGBREAK", signal.SIGTERM, raising=False)
    monkeypatch.setattr(signals, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(signals, "_GRACE_S", 60)
    with signals.console_held_open(), _signals_setting(stop):
        (handler,) = handlers
        assert not handler(0)  # Ctrl-C is left to Python
        windows = threading.Thread(target=lambda: handler(2) and happened.append("killed"))
        windows.start()
        assert any(stop.wait(0.05) for _ in range(600))
        windows.join(0.1)
        happened.append("goodbye")
    windows.join()
    assert (happened, handlers) == (["goodbye", "killed"], [])


def test_the_live_clock_does_not_use_the_coarse_one(monkeypatch):
    monkeypatch.setattr(time, "monotonic", None)
    with open_link([f"udp://127.255.255.255:{free_port()}"], None, lambda _: None) as link:
        due_s = link.now_s() + 0.002
        link.receive(due_s)
        assert link.now_s() >= due_s - 1e-6


def test_windows_counts_tenths_of_a_microsecond_from_1601(monkeypatch):
    def new_year_2000(file_time):
        file_time._obj.value = 125_911_584_000_010_000

    kernel32 = SimpleNamespace(GetSystemTimePreciseAsFileTime=new_year_2000)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel32), raising=False)
    monkeypatch.setattr(inbox, "sys", SimpleNamespace(platform="win32"))
    assert inbox.unix_s() == 946_684_800.001


@pytest.mark.posix
def test_a_checkout_whose_links_are_text_files_runs(tmp_path):
    shutil.copytree(ROOT / "opfor", tmp_path / "opfor", symlinks=True)
    for link in filter(Path.is_symlink, list((tmp_path / "opfor").iterdir())):
        (tmp_path / link.name).symlink_to(ROOT / link.name)
        target = os.readlink(link)
        link.unlink()
        link.write_text(target)
    command = [sys.executable, "-m", "opfor", "scenario", "list"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "armoured-ambush" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("system", "machine", "has_newest", "has_pymoo"),
    [
        ("darwin", "x86_64", False, True),
        ("darwin", "arm64", True, True),
        ("win32", "AMD64", True, True),
        ("win32", "ARM64", True, False),
    ],
)
def test_pip_is_asked_only_for_what_has_wheels(system, machine, has_newest, has_pymoo):
    written = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    there = {"sys_platform": system, "platform_machine": machine, "python_version": "3.13"}
    asked = [r for r in map(Requirement, written) if not r.marker or r.marker.evaluate(there)]
    for name, version in ("numba", "0.63"), ("rasterio", "1.4.4"):
        assert all(version in r.specifier for r in asked if r.name == name) == has_newest
    assert any(r.name == "pymoo" for r in asked) == has_pymoo
