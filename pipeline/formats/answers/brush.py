"""Label Studio's brush layers: RGBA values, run-length coded in a stream of bits.

The head gives the number of values, the bits of one, and four widths for a length. Each stretch
then says whether it repeats one value, which width it uses, its length less one, and its values.
"""

import numpy as np

from pipeline.errors import InputError
from pipeline.outlines.runs import runs_of

CHANNELS = 4
LENGTH_BITS = (3, 4, 8, 16)


def decode_layer(coded: list[int], width: int, height: int) -> list[int]:
    """The runs of the pixels where the paint is more than half as opaque as at its thickest."""
    if not isinstance(coded, list):
        raise InputError("a brush layer must be a list of bytes")
    bits = (np.unpackbits(np.frombuffer(bytes(coded), np.uint8)) + ord("0")).tobytes()
    place = 0

    def take(count: int) -> int:
        nonlocal place
        place += count
        if place > len(bits):
            raise InputError("a brush layer is cut short")
        return int(bits[place - count : place], 2)

    total, value_bits = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in LENGTH_BITS]
    if total != width * height * CHANNELS:
        raise InputError(f"a brush layer is not of the picture's size, {width}x{height}")
    values, ends = [], [0]
    while ends[-1] < total:
        repeats, length = take(1), take(length_bits[take(2)]) + 1
        for stretch in [length] if repeats else [1] * length:
            values.append(take(value_bits))
            ends.append(ends[-1] + stretch)
    # Alpha is each pixel's last value, so a stretch has that of every pixel which ends in it.
    edges = np.minimum(ends, total) // CHANNELS
    has_alpha = np.diff(edges) > 0
    alpha, starts = np.array(values)[has_alpha], edges[:-1][has_alpha]
    changes = starts[np.diff(alpha > alpha.max() // 2, prepend=False)]
    return np.diff(changes, prepend=0, append=width * height).tolist()


def encode_layer(mask: np.ndarray) -> list[int]:
    longest = 2 ** LENGTH_BITS[-1]
    bits = [f"{mask.size * CHANNELS:032b}{8 - 1:05b}", *(f"{n - 1:04b}" for n in LENGTH_BITS)]
    for number, run in enumerate(runs_of(mask)):
        for left in range(run * CHANNELS, 0, -longest):
            length = min(left, longest) - 1
            kind = next(kind for kind, n in enumerate(LENGTH_BITS) if length < 2**n)
            bits.append(f"1{kind:02b}{length:0{LENGTH_BITS[kind]}b}{255 * (number % 2):08b}")
    return np.packbits(np.frombuffer("".join(bits).encode(), np.uint8) - ord("0")).tolist()
