"""What an instructor can read off the map, and how it bears trouble. In a real browser."""

import re
import signal
import subprocess
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from opfor.bridge.dis.geodesy import geodetic_to_ecef
from opfor.bridge.dis.layouts import DEACTIVATED
from opfor.bridge.traffic.source import open_source
from opfor.cli.web.examination import Examination
from tests.cli.web.canvas import PAINTED
from tests.cli.web.test_page import capture, duel, expect_drawn, find, monitor, seek
from tests.cli.web.traffic import START_S, heard, shot, states
from tests.support import OPFOR, free_port

WRECKED = 0x18
GRATICULE = [147, 164, 179]


def case(shared, name):
    with open_source(shared / "cases/traffic" / name) as source:
        return capture(*source.pdus())


def test_a_capture_with_no_dis_is_not_called_sound(tab, shared):
    with monitor(shared / "cases/traffic/nodis.pcap") as url:
        tab.goto(url)
        expect(tab.locator("#notice")).to_contain_text("no UDP port was seen to carry DIS")
        expect(tab.locator("#findings")).to_have_attribute("data-empty", re.compile("No DIS"))
    with capture(next(duel())) as page:
        tab.goto(page.url)
        expect(tab.locator("#findings")).to_have_attribute("data-empty", "Nothing wrong found")


@pytest.mark.posix
def test_a_suspended_monitor_is_not_called_live(tab):
    command = [*OPFOR, "monitor", "--web", f"udp://127.0.0.1:{free_port()}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            tab.goto(re.search(r"http://[\d.:]+/", process.stdout.readline())[0])
            expect(tab.locator("#findings")).to_have_attribute("data-empty", re.compile("No DIS"))
            process.send_signal(signal.SIGSTOP)
            expect(tab.locator("#state")).to_have_text("Disconnected")
            process.send_signal(signal.SIGCONT)
            expect(tab.locator("#state")).to_have_text("Live")
        finally:
            process.kill()


def test_no_sender_is_blamed_for_what_is_unread_or_was_dropped_here():
    def silences(examination):
        return [each["kind"] for each in examination.report()["findings"]].count(
            "missing-heartbeat"
        )

    def beat(at_s):
        return heard(at_s, states([(0, 0, 0)], at_s))

    for dropped, blamed in (0, 1), (500, 0):
        examination, now_s = Examination(live=True), time.time()
        examination.feed(beat(now_s - 20), 0)
        assert silences(examination) == 0
        examination.feed(beat(now_s - 19), dropped)
        examination.feed(beat(now_s + 60), dropped)
        assert silences(examination) == blamed


@pytest.mark.parametrize("lost", ["status?", "symbol?code=1003", "panels.js", "leaflet.js"])
def test_one_lost_request_costs_nothing(browser, lost):
    with capture(next(duel())) as page, browser.new_page() as tab:
        tab.route(re.compile(re.escape(lost)), lambda route: route.abort(), times=1)
        tab.goto(page.url)
        expect_drawn(tab, 2)


def test_results_and_findings_stay_on_the_screen_and_a_zoom_enlarges_them(tab, shared):
    with case(shared, "names.pcap") as page:
        tab.goto(page.url)
        tab.press("#slider", "End")
        expect(tab.locator("#shots li")).to_have_count(8)
        find(tab, "CHALLENGER2")
        expect(tab.locator("#selection")).to_be_visible()
        text_px = {}
        for width in 1920, 1280:
            tab.set_viewport_size({"width": width, "height": width * 9 // 16})
            for part in "#shots li > :last-child", "#shots li span", "#findings b":
                expect(tab.locator(part).first).to_be_in_viewport(ratio=0.99)
            text_px[width] = tab.evaluate("parseFloat(getComputedStyle(document.body).fontSize)")
    # At 150 %, a window of 1920 pixels is laid out as one of 1280.
    assert 1.5 * text_px[1280] > 1.3 * text_px[1920]


def test_a_finding_has_a_time_can_be_jumped_to_and_ages(tab, shared):
    with case(shared, "quiet.pcap") as page:
        tab.goto(page.url)
        twins, quiet = (
            tab.locator("#findings .fault", has_text=t).first for t in ("TWIN", "QUIET")
        )
        expect(twins).to_contain_text(re.compile(r"\d\d:\d\d:\d\d to .*24 times later"))
        twins.get_by_role("button").click()
        expect(tab.locator("#elapsed")).to_contain_text(re.compile("^01:4[89]"))
        expect(tab.locator("#selection-facts")).to_contain_text("1:10:7")
        expect(quiet).to_contain_text("1 min ago")
        expect(twins).not_to_contain_text(re.compile("ago|later"))


def test_find_prefers_the_exact_marking_and_knows_identifiers(tab):
    markings = ["MAIN-10", "DOMAIN-1", "MAIN-1"]
    tanks = states([(0, 0, 0), (500, 0, 0), (0, 500, 0)], START_S, marking=markings)
    with capture(heard(START_S, tanks)) as page:
        tab.goto(page.url)
        expect_drawn(tab, 3)
        find(tab, "main-1")
        for marking in "MAIN-1", "MAIN-10", "DOMAIN-1", "MAIN-1":
            expect(tab.locator("#selection-marking")).to_have_text(marking)
            tab.keyboard.press("Enter")
        find(tab, "1:10:2")
        expect(tab.locator("#selection-marking")).to_have_text("DOMAIN-1")


def test_shots_keep_their_names_the_kill_is_marked_and_keys_outlive_a_click(tab):
    def tanks(at_s, *appearance):
        return states([(0, 0, 0), (900, 0, 0)], START_S + at_s, appearance=appearance)

    pair = tanks(0, 0, 0)
    shots = {
        at_s: shot(*pair, START_S + at_s, result)
        for at_s, result in [(1, 1), (3, 1), (4, 3), (7, 1)]
    }
    ends = {5: [tanks(5, 0, WRECKED)], 20: [tanks(20, DEACTIVATED, DEACTIVATED)]}
    batches = [
        heard(START_S + at_s, *pdus) for at_s, pdus in sorted(({0: [pair]} | shots | ends).items())
    ]
    with capture(*batches) as page:
        tab.goto(page.url)
        expect(tab.locator("#play")).to_have_text("Pause")
        tab.click("#play")
        seek(tab, 0)
        tab.click("#show-labels")
        tab.keyboard.press(".")
        expect(tab.locator("#elapsed")).to_contain_text("00:10 /")
        tab.keyboard.press(" ")
        expect(tab.locator("#play")).to_have_text("Pause")
        tab.select_option("#speed", "10")
        tab.press("#speed", ".")
        expect_drawn(tab, 0)
        results = ["hit", "ground", "kill", "hit"]
        expect(tab.locator("#shots li")).to_contain_text([f"T1→T2{each}" for each in results])


def test_an_entity_at_0n_0e_and_a_dead_tile_server_leave_a_useful_map(tab):
    tanks = states([(0, 0, 0), (900, 0, 0), (0, 0, 0)], START_S)
    tanks["location_m"][2] = geodetic_to_ecef(np.float64(0), 0, 0)
    with capture(heard(START_S, tanks), tiles="http://127.0.0.1:8/{z}/{x}/{y}") as page:
        tab.route("http://127.0.0.1:8/**", lambda route: route.abort())
        tab.goto(page.url)
        expect(tab.locator(".leaflet-control-scale")).to_have_text(re.compile(r"\d00 m"))
        expect_drawn(tab, 2)
        expect(tab.locator("#notice")).to_contain_text("1 entity is far from the rest")
        expect(tab.locator("#notice")).to_contain_text("No tiles come from 127.0.0.1:8")
        assert tab.evaluate(PAINTED, GRATICULE)["count"] > 500
