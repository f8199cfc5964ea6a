"""What viewers thought: mean opinion scores."""

WORST = 1
BEST = 5
