"""Files in, arrays and records out: one small module for each format."""
