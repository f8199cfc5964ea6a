"""Work for the workers: `kinds` starts it, `progress` reports on it, `worker` does it."""
