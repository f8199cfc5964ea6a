"""Scenes whose geometry is known exactly: a box on a floor before a wall, and awkward cases."""

import numpy as np

from pipeline.frame import Frame, Intrinsics


def frame_of(rgb, depth=None):
    depth = None if depth is None else np.asarray(depth, np.float32)
    return Frame(rgb, depth, Intrinsics.assumed(rgb.shape[1], rgb.shape[0]))


def noise(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


def rays(shape):
    """HxWx3 directions with z = 1, for the assumed camera."""
    camera = Intrinsics.assumed(shape[1], shape[0])
    rows, columns = np.indices(shape)
    return np.dstack(
        [(columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, np.ones(shape)]
    )


def plane_depth(shape, normal, distance):
    """The depth of the plane of points p with normal . p = distance; infinite where unseen."""
    along = rays(shape) @ normal
    return np.divide(distance, along, out=np.full(shape, np.inf), where=along * distance > 0)


def box_room(seed, shape=(90, 120)):
    """A frame and the box's mask. Colours are noise, so only depth can find the box."""
    random = np.random.default_rng(seed)
    wall, floor = random.uniform(3, 4), random.uniform(0.9, 1.1)
    room = np.minimum(wall, plane_depth(shape, (0, 1, 0), floor))
    low = np.array([random.uniform(-1.1, 0.5), random.uniform(-0.2, 0.3), random.uniform(1.9, 2.2)])
    high = np.array([low[0] + 0.6, floor, low[2] + 0.4])
    with np.errstate(divide="ignore"):
        crossings = np.sort([low / rays(shape), high / rays(shape)], axis=0)
    enters, leaves = crossings[0].max(axis=2), crossings[1].min(axis=2)
    box = (enters < leaves) & (enters < room)
    return frame_of(noise(shape, seed), np.where(box, enters, room)), box


def with_holes(frame, share):
    missing = np.random.default_rng(1).random(frame.shape) < share
    return frame_of(frame.rgb, np.where(missing, np.nan, frame.depth))


def made_relative(frame):
    """As an 8-bit depth picture arrives: 256 levels from 1 to 5 m."""
    levels = np.rint(255 * (frame.depth - frame.depth.min()) / np.ptp(frame.depth))
    return frame_of(frame.rgb, 1 + 4 * levels / 255)


def awkward_frames():
    room, _ = box_room(0)
    one_point = np.full(room.shape, np.nan)
    one_point[40, 50] = 2
    random = np.random.default_rng(2)
    sizes = [(1, 1), (1, 9), (9, 1), (2, 2), (3, 5), (37, 53), (4, 301)]
    return {
        "black": frame_of(np.zeros_like(room.rgb), np.full(room.shape, 2)),
        "white": frame_of(np.full_like(room.rgb, 255), room.depth),
        "two colours": frame_of(np.dstack([room.depth < 2.5] * 3).astype(np.uint8), room.depth),
        "holes": with_holes(room, 0.3),
        "nearly all holes": with_holes(room, 0.995),
        "one point": frame_of(room.rgb, one_point),
        "relative": made_relative(room),
        "random depth": frame_of(room.rgb, random.uniform(0.3, 10, room.shape)),
        "a millimetre away": frame_of(room.rgb, room.depth / 3000),
        "far away": frame_of(room.rgb, room.depth * 100),
        "turned views of arrays": frame_of(np.rot90(room.rgb), np.rot90(room.depth)),
    } | {f"{w}x{h}": frame_of(noise((h, w)), random.uniform(2, 2.05, (h, w))) for h, w in sizes}
