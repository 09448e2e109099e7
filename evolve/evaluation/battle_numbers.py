"""Each use of battles has numbers of its own, so that no test meets a battle that was trained on.

Training and `evaluate` count up from 0.
"""

FIRST_VALIDATION_BATTLE = 2**30
FIRST_PRUNING_BATTLE = FIRST_VALIDATION_BATTLE + 2**29
FIRST_TEST_BATTLE = 2**31
FIRST_PLACING_BATTLE = FIRST_TEST_BATTLE + 2**29  # of a ladder's levels
FIRST_FRESH_BATTLE = FIRST_TEST_BATTLE + 2**30  # which check those levels
