"""The five-point scale that viewers rate on."""

WORST = 1
BEST = 5
