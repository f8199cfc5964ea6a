"""The colour picture: daylight, sun, lamps and one bounce, from a few rays that are smoothed."""

from itertools import product

import cv2
import numpy as np

from tools.demo_rooms.materials import GAMMA, SHADE, linear
from tools.demo_rooms.room import HEIGHT, WIDTH, Room
from tools.demo_rooms.shapes import dot, unit_length
from tools.demo_rooms.tracer import Surface, Tracer

SUPERSAMPLING = 2
BOUNCE_RAYS = 6
WINDOW_RAYS = 2
AMBIENT = 1.0
DAYLIGHT = 3.3 * linear("f0f6ff")
SUNLIGHT = 2.6 * linear("ffefd6")
LAMPLIGHT = 0.26 * linear("ffd29c")


def photograph(room: Room, tracer: Tracer, rng: np.random.Generator) -> np.ndarray:
    """HxWx3 uint8 RGB."""
    lines = unit_length(room.sight_lines(SUPERSAMPLING))
    seen = tracer.surface(np.array(room.eye), lines)
    materials = [part.material for part in tracer.parts]
    gloss, glow = np.array([(m.gloss, m.glow) for m in materials], np.float32).T[..., None]
    tint = np.array([p.material.paint(p.local.reshape(-1, 3)).mean(0) for p in tracer.parts])

    soft = _bounce(tracer, seen, tint, rng) + _daylight(tracer, seen, rng)
    light = _smooth(soft + _lamplight(tracer, seen, rng), seen, passes=4)
    light += _smooth(_sunlight(room, tracer, seen, rng), seen, passes=2)
    facing = -dot(lines, seen.normals)
    shine = glow[seen.part] * (0.45 + 0.55 * facing)
    radiance = _paint(tracer, seen) * np.where(shine > 0, shine, light)

    mirrored = lines + 2 * facing * seen.normals + 0.07 * _anywhere(lines, rng)
    reflection = (tint * (0.5 + 2 * glow))[tracer.probe(seen.points, mirrored)[0]]
    fresnel = gloss[seen.part] * (0.04 + 0.5 * (1 - facing) ** 4)
    radiance += fresnel * (_smooth(reflection, seen, passes=2) - radiance)

    # A film-like shoulder keeps sunlit patches from clipping.
    toned = (radiance / (1 + radiance**2.5) ** 0.4) ** (1 / GAMMA)
    toned = cv2.GaussianBlur(toned, (3, 3), 0.6)
    small = cv2.resize(toned, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.rint(255 * small).astype(np.uint8)


def _paint(tracer: Tracer, seen: Surface) -> np.ndarray:
    colour = np.empty_like(seen.local)
    for index in np.unique(seen.part):
        here = seen.part == index
        colour[here] = tracer.parts[index].material.paint(seen.local[here])
    return colour.clip(0, 1)


def _anywhere(like: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return unit_length(rng.standard_normal(like.shape, np.float32))


def _bounce(
    tracer: Tracer, seen: Surface, tint: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Light from all around, coloured by what it left and dimmed where that is close."""
    light = np.zeros_like(seen.points)
    for _ in range(BOUNCE_RAYS):
        directions = unit_length(seen.normals + 0.99 * _anywhere(light, rng))
        part, distance = tracer.probe(seen.points, directions)
        light += (0.45 + 0.55 * tint)[part] * (1 - 0.95 * np.exp(-((distance / 0.65) ** 2)))[
            ..., None
        ]
    return light * AMBIENT / BOUNCE_RAYS


def _daylight(tracer: Tracer, seen: Surface, rng: np.random.Generator) -> np.ndarray:
    light = np.zeros_like(seen.points)
    for index, _ in product(np.flatnonzero(tracer.is_glass), range(WINDOW_RAYS)):
        pane = tracer.parts[index].points
        low, size = pane.min((0, 1)), np.ptp(pane, axis=(0, 1))
        towards = low + size * rng.random(light.shape, np.float32) - seen.points
        way = unit_length(towards)
        slant = dot(way, seen.normals).clip(0) * np.abs(way[..., [size.argmin()]])
        area = size.prod() / size.min()
        is_open = tracer.probe(seen.points, way)[0] == index
        light += is_open[..., None] * slant * area / (dot(towards, towards) + area / 2)
    return light * DAYLIGHT / WINDOW_RAYS


def _sunlight(room: Room, tracer: Tracer, seen: Surface, rng: np.random.Generator) -> np.ndarray:
    way = unit_length(np.array(room.sun)) + 0.006 * _anywhere(seen.points, rng)
    is_lit = tracer.is_glass[tracer.probe(seen.points, way)[0]]
    return is_lit[..., None] * dot(way, seen.normals).clip(0) * SUNLIGHT


def _lamplight(tracer: Tracer, seen: Surface, rng: np.random.Generator) -> np.ndarray:
    light = np.zeros_like(seen.points)
    for index, shade in enumerate(tracer.parts):
        if shade.material is SHADE:
            towards = shade.points.mean((0, 1)) + 0.03 * _anywhere(light, rng) - seen.points
            part, distance = tracer.probe(seen.points, towards)
            passed = np.where(distance > 1, 1, 0.5 * (part == index))[..., None]
            slant = dot(unit_length(towards), seen.normals).clip(0)
            light += passed * slant / (dot(towards, towards) + 0.05)
    return light * LAMPLIGHT


def _smooth(light: np.ndarray, seen: Surface, passes: int) -> np.ndarray:
    """Averages ever farther neighbours that lie on the same surface (an a-trous filter)."""
    light = light.astype(np.float32)
    for step in (2**n for n in range(passes)):
        total, weights = light.copy(), np.ones_like(light[..., :1])
        for shift in ((0, step), (step, 0), (step, step), (step, -step)):
            here, there = _overlap(shift, 1), _overlap(shift, -1)
            agreement = dot(seen.normals[here], seen.normals[there])
            gap = dot(seen.points[here] - seen.points[there], seen.normals[here])
            weight = 0.7 * np.exp(np.maximum(25 * (agreement - 1) - (gap / 0.008) ** 2, -20))
            for one, other in ((here, there), (there, here)):
                total[one] += weight * light[other]
                weights[one] += weight
        light = total / weights
    return light


def _overlap(shift: tuple[int, int], sign: int) -> tuple[slice, ...]:
    return tuple(slice(max(sign * n, 0), min(sign * n, 0) or None) for n in shift)
