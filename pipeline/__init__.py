"""The science: arrays in, arrays out. Nothing here imports Django."""
