"""The skirmish world of Louis, Jiang and Liu, widened to land, sea and air. See `world.py`."""
