"""The science: arrays in, arrays out. Nothing here imports Django."""

__version__ = "0.2.0"
