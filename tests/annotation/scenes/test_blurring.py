import cv2
import numpy as np

from annotation.models import Scene
from tests.support.rooms import NAMES, read_picture


def test_a_blurred_variant_is_its_preview_and_stays_with_its_original(project):
    scene, name = project.scenes[NAMES[0]], NAMES[0]
    _, (annotator, *_) = project.study("marking")
    rgb, millimetres = (
        read_picture(project.folder / part / f"{name}.png") for part in ("rgb", "depth")
    )
    project.api.post(f"scenes/{scene}/position", position="left")
    preview = read_picture(project.api.get(f"scenes/{scene}/blurred", beyond_m=3))
    near, far = (millimetres > 0) & (millimetres <= 3000), millimetres > 3000
    assert min(near.sum(), far.sum()) > 1000
    assert (preview[near] == rgb[near]).all()
    assert (preview[far] == cv2.GaussianBlur(rgb, (27, 27), 0)[far]).all()
    made = project.api.post(f"scenes/{scene}/blurred", beyond_m=3)
    assert project.api.post(f"scenes/{scene}/blurred", beyond_m=3)["id"] == made["id"]
    assert np.array_equal(read_picture(project.api.get(f"scenes/{made['id']}/rgb")), preview)
    original, variant = (Scene.objects.get(pk=pk) for pk in (scene, made["id"]))
    assert (variant.name, variant.tags) == (f"{name}-blur-300cm", ["left", "blurred"])
    assert (variant.group_key, variant.depth) == (original.group_key, original.depth)
    assert variant.content_key != original.content_key
    assert made["id"] not in annotator.scenes
    _, (viewer, *_) = project.study("pointer")
    assert set(viewer.scenes) == set(project.scenes.values()) - {scene}
    assert "Blurred beyond 3 m" in project.api.page(f"/projects/{project.id}/attention/stimuli/")
    project.api.post(f"scenes/{made['id']}/blurred", 400, beyond_m=2)


def test_a_tagged_scene_is_shown_although_it_has_a_variant_without_the_tag(project):
    scene = project.scenes[NAMES[0]]
    project.api.post(f"scenes/{scene}/blurred", beyond_m=3)
    project.api.post(f"scenes/{scene}/position", position="left")
    _, (viewer, *_) = project.study("pointer", tag="left")
    assert viewer.scenes == [scene]


def test_a_blur_that_would_make_no_stimulus_is_refused(project, make_project):
    blurred = f"scenes/{project.scenes[NAMES[0]]}/blurred"
    assert "Nothing would be blurred" in project.api.post(blurred, 400, beyond_m=99)["detail"]
    assert "Nothing would stay sharp" in project.api.post(blurred, 400, beyond_m=0.01)["detail"]
    assert "odd" in project.api.post(blurred, 400, beyond_m=3, kernel=26)["detail"]
    flat = make_project(NAMES[:1], username="flat", parts=["rgb"])
    assert "no depth" in flat.api.get(f"scenes/{flat.scenes[NAMES[0]]}/blurred", 400)["detail"]


def test_a_position_replaces_the_last_and_keeps_other_tags(project):
    scene = Scene.objects.filter(pk=project.scenes[NAMES[0]])
    scene.update(tags=["mug", "Center"])
    for position, tags in (("right", ["mug", "right"]), ("", ["mug"])):
        project.api.post(f"scenes/{scene.get().pk}/position", position=position)
        assert scene.get().tags == tags
