"""The box room with a colour for each surface, and a stand-in for Inception that reads it."""

import numpy as np

from pipeline.methods.meena import inception
from tests.pipeline.box_rooms import box_room, frame_of

WALL, FLOOR, BOX = 1, 2, 3


def painted_room(seed, shape=(120, 160)):
    """A frame and its labels. The wall is red, the floor green and the box blue."""
    frame, box = box_room(seed, shape)
    labels = np.where(box, BOX, np.where(frame.depth < frame.depth.max(), FLOOR, WALL))
    return frame_of(60 + 120 * np.eye(3, dtype=np.uint8)[labels - 1], frame.depth), labels


def describe_by_colour(rgb, labels, wanted, context):
    """Like `inception.describe`, but each row repeats the segment's mean colour."""
    length = inception.MASKED_LENGTH + context * inception.CONTEXT_LENGTH
    rows = [np.resize(rgb[labels == label].mean(axis=0) / 255, length) for label in wanted]
    return np.reshape(rows, (-1, length)).astype(np.float32)
