"""Naming what is wrong with an exercise, who causes it, and what to change."""
