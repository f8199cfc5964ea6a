"""Answers, masks and maps in the formats of other tools."""
