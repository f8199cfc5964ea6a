"""Who may come in: one-time links for people, tokens for programs."""
