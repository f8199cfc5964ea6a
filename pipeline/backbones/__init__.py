"""The pretrained networks that methods and tools build on.

`dinov2`, `inception_v3` and `sam` hold one network each, `pretrained` finds and verifies their
weights, and `device` chooses the CPU or a GPU.
"""
