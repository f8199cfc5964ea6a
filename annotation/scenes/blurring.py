"""Scenes for attention experiments: blurred beyond a depth, and tagged by where the object is."""

import numpy as np
from django.db import transaction

from annotation.core.signals import scenes_changed
from annotation.imports.scenes.saving import content_key_of, picture_fields
from annotation.models import Blur, Scene
from annotation.scenes.actions import change_scene
from pipeline.attention.blurring import PAPER_KERNEL, as_position, blur_outside, sharp_part
from pipeline.errors import InputError

BLURRED_TAG = "blurred"


def blurred_picture(scene: Scene, beyond_m: float, kernel: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the picture blurred beyond this depth, and the mask of the part that stays sharp."""
    frame = scene.load_frame()
    sharp = sharp_part(frame.depth, beyond_m)
    return blur_outside(frame.rgb, sharp, kernel), sharp


def depth_range(scene: Scene) -> dict[str, float]:
    """Returns the scene's nearest, median and farthest depth, in metres."""
    depth = scene.load_frame().depth
    if depth is None or np.isnan(depth).all():
        raise InputError("This scene has no depth to blur it by.")
    found = np.nanquantile(depth, [0, 0.5, 1]).tolist()
    return dict(zip(("nearest_m", "median_m", "farthest_m"), found, strict=True))


def add_blurred_scene(original: Scene, beyond_m: float, kernel: int = PAPER_KERNEL) -> Scene:
    """Adds a blurred copy as a new scene in the original's group, or returns the existing copy."""
    if Blur.objects.filter(scene=original).exists():
        raise InputError(f"{original.name} is blurred already: start from its original.")
    if original.is_set_aside:
        raise InputError(f"{original.name} is set aside: bring it back first.")
    rgb, sharp = blurred_picture(original, beyond_m, kernel)
    if sharp.all() or not sharp.any():
        span = "{nearest_m:.2f} to {farthest_m:.2f} m".format(**depth_range(original))
        left = "Nothing would be blurred" if sharp.all() else "Nothing would stay sharp"
        raise InputError(f"{left}: the scene's depth runs from {span}.")
    name = f"{original.name}-blur-{100 * beyond_m:g}cm"
    if kernel != PAPER_KERNEL:
        name += f"-{kernel}px"
    # A model that was trained on the original has seen this one too.
    fields = picture_fields(rgb, original.source_bytes)
    fields |= {"name": name, "fingerprint": original.fingerprint}
    with transaction.atomic():
        if taken := original.project.all_scenes.filter(dataset=original.dataset, name=name).first():
            if taken.rgb_key != fields["rgb_key"]:
                raise InputError(f"The project already has another picture called {name}.")
            return taken
        Scene.objects.filter(pk=original.pk, group="").update(group=original.name)
        variant = Scene.objects.get(pk=original.pk)
        variant.pk, variant._state.adding = None, True
        variant.tags = [tag for tag in variant.tags if tag != BLURRED_TAG] + [BLURRED_TAG]
        for field, value in fields.items():
            setattr(variant, field, value)
        variant.content_key = content_key_of(variant)
        variant.save()
        Blur.objects.create(scene=variant, original=original, beyond_m=beyond_m, kernel=kernel)
        scenes_changed.send(Scene, project=original.project)
    return variant


@transaction.atomic
def set_position(scene: Scene, position: str) -> None:
    """Replaces the tag that says where the near object is. An empty `position` removes it."""
    scene.refresh_from_db(fields=["tags"])
    others = [tag for tag in scene.tags if not as_position(tag)]
    change_scene(scene, tags=[*others, position] if position else others)
