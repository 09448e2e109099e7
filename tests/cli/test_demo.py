from tests.support import opfor_json


def test_the_demo_evolves_injects_and_watches_with_no_terminal(tmp_path):
    shown = opfor_json("demo", cwd=tmp_path)
    assert shown["held_out_score"] > shown["baseline_score"]
    assert shown["digest"] == shown["offline_digest"]
    assert shown["pdus"] > 100
    assert not list(tmp_path.iterdir())
