"""A project to look around in: rendered rooms, simulated answers and real runs."""
