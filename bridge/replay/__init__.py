"""Sending a capture again, without disturbing a live exercise."""
