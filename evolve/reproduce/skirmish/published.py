"""The paper's figures, as shares of the maximum."""

CORNERS_QUOTED = 0.936
CORNERS = {"P4": 0.93}
RELATIVE_LOSS = 0.10  # of P2 and P3, against P4
OPPONENT = 0.55
MIXED = {"line": 0.765, "surround": 0.72, "trapped": 0.74, "random": 0.515, "combined": 0.67}

# The best genome trained on each, in line, trapped, surround and random.
TABLE_3 = {
    "line": (0.79, 0.48, 0.52, 0.59),
    "trapped": (0.37, 0.80, 0.57, 0.52),
    "surround": (0.42, 0.63, 0.77, 0.55),
    "random": (0.45, 0.71, 0.68, 0.77),
    "combined": (0.77, 0.63, 0.67, 0.71),
}
TABLE_4 = {"line": 0.47, "trapped": 0.46, "surround": 0.43, "random": 0.49, "combined": 0.56}
