"""Puts the site together: settings, root URLs, commands, sign-in and the demo."""
