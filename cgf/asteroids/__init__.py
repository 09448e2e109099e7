"""Taylor's Asteroids (DRDC Ottawa TM 2012-162): one ship against waves of rocks, on a torus."""
