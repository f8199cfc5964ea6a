import numpy as np
import pytest
from PIL import Image, ImageOps

from pipeline.formats.depth import DepthOptions
from pipeline.formats.scenes import find_scenes, read_scene
from tests.support.rooms import NAMES, write_rooms


@pytest.mark.parametrize("turn", range(1, 9))
def test_untagged_depth_follows_a_turned_tiff(tmp_path, turn):
    def as_pillow_shows_a_png(path):
        Image.open(path).save(tmp_path / "tagged.png", exif=tag)
        return np.array(ImageOps.exif_transpose(Image.open(tmp_path / "tagged.png")))

    folder, tag = write_rooms(tmp_path / "set", NAMES[:1], parts=("rgb", "depth")), Image.Exif()
    tag[0x0112] = turn
    rgb, depth = (folder / part / f"{NAMES[0]}.png" for part in ("rgb", "depth"))
    expected = as_pillow_shows_a_png(rgb), as_pillow_shows_a_png(depth)
    Image.open(rgb).save(rgb.with_suffix(".tif"), exif=tag)
    rgb.unlink()
    scene = read_scene(find_scenes(folder).scenes[0], DepthOptions())
    np.testing.assert_array_equal(scene.rgb, expected[0])
    np.testing.assert_array_equal(scene.raw_depth, expected[1])
