"""Scenarios made from recorded exercises. `convert.scenarios_from_capture` is the way in."""
