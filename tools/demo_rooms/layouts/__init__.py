"""Three furnished rooms of each scene type."""
