import cv2
import numpy as np

from annotation.models import Scene
from tests.support.rooms import NAMES, read_picture


def test_a_blurred_variant_is_its_preview_and_stays_with_its_original(lab):
    scene, name = lab.scenes[NAMES[0]], NAMES[0]
    _, (annotator, *_) = lab.study("marking")
    rgb, millimetres = (
        read_picture(lab.folder / part / f"{name}.png") for part in ("rgb", "depth")
    )
    lab.api.post(f"scenes/{scene}/position", position="left")
    preview = read_picture(lab.api.get(f"scenes/{scene}/blurred", beyond_m=3))
    near, far = (millimetres > 0) & (millimetres <= 3000), millimetres > 3000
    assert min(near.sum(), far.sum()) > 1000
    assert (preview[near] == rgb[near]).all()
    assert (preview[far] == cv2.GaussianBlur(rgb, (27, 27), 0)[far]).all()
    made = lab.api.post(f"scenes/{scene}/blurred", beyond_m=3)
    assert lab.api.post(f"scenes/{scene}/blurred", beyond_m=3)["id"] == made["id"]
    assert np.array_equal(read_picture(lab.api.get(f"scenes/{made['id']}/rgb")), preview)
    original, variant = (Scene.objects.get(pk=pk) for pk in (scene, made["id"]))
    assert (variant.name, variant.tags) == (f"{name}-blur-300cm", ["left", "blurred"])
    assert (variant.group_key, variant.depth) == (original.group_key, original.depth)
    assert variant.content_key != original.content_key
    assert made["id"] not in annotator.scenes
    _, (viewer, *_) = lab.study("pointer")
    assert set(viewer.scenes) == set(lab.scenes.values()) - {scene}
    assert "Blurred beyond 3 m" in lab.api.page(f"/projects/{lab.id}/attention/stimuli/")
    lab.api.post(f"scenes/{made['id']}/blurred", 400, beyond_m=2)


def test_a_tagged_scene_is_shown_although_it_has_a_variant_without_the_tag(lab):
    scene = lab.scenes[NAMES[0]]
    lab.api.post(f"scenes/{scene}/blurred", beyond_m=3)
    lab.api.post(f"scenes/{scene}/position", position="left")
    _, (viewer, *_) = lab.study("pointer", tag="left")
    assert viewer.scenes == [scene]


def test_a_blur_that_would_make_no_stimulus_is_refused(lab, make_lab):
    blurred = f"scenes/{lab.scenes[NAMES[0]]}/blurred"
    assert "Nothing would be blurred" in lab.api.post(blurred, 400, beyond_m=99)["detail"]
    assert "Nothing would stay sharp" in lab.api.post(blurred, 400, beyond_m=0.01)["detail"]
    assert "odd" in lab.api.post(blurred, 400, beyond_m=3, kernel=26)["detail"]
    flat = make_lab(NAMES[:1], username="flat", parts=["rgb"])
    assert "no depth" in flat.api.get(f"scenes/{flat.scenes[NAMES[0]]}/blurred", 400)["detail"]


def test_a_position_replaces_the_last_and_keeps_other_tags(lab):
    scene = Scene.objects.filter(pk=lab.scenes[NAMES[0]])
    scene.update(tags=["mug", "Center"])
    for position, tags in (("right", ["mug", "right"]), ("", ["mug"])):
        lab.api.post(f"scenes/{scene.get().pk}/position", position=position)
        assert scene.get().tags == tags
