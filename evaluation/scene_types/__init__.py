"""Can a scene's type still be told from its summary? `guesses` finds out; `figures` sums up."""
