"""The experiments of Taylor, DRDC Ottawa TM 2012-162."""
