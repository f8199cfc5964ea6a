"""Work for the workers: `kinds` starts it, `worker` does it, `progress` reports on it, `claims`
keeps track of who has it, and `recovery` clears up after a crash.
"""
