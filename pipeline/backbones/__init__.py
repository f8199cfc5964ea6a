"""The pretrained networks that methods and tools build on.

`dinov2` and `sam` wrap one network each, `pretrained` finds and verifies their weights, and
`device` chooses the CPU or a GPU.
"""
