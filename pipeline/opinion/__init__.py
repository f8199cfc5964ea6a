"""Mean opinion scores (MOS) from viewers' votes.

`mos` computes plain means with intervals, `models` the models that correct for viewers' bias, and
`screening` finds unreliable viewers. `tables` holds the array helpers that they share.
"""

# The five-point scale that viewers rate on.
WORST = 1
BEST = 5
