"""Each data set's layout, written as its documentation describes it."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pipeline.formats.depth import DepthOptions
from pipeline.formats.scenes import find_scenes
from pipeline.frame import Intrinsics
from tests.pipeline.formats.loading import load, sound, the_problem
from tests.pipeline.formats.made_files import hdf5, matlab, matlab_7_3, pcd, ply, points_of
from tests.pipeline.scene_files import encoded, millimetres, object_mask, photo, scene, write

METRES = (millimetres() / 1000).astype(np.float32)
IDS = object_mask() * np.uint16(300)


def kinect_sized(array):
    return array.repeat(10, 0).repeat(10, 1)


def details(source, *names):
    scenes = find_scenes(source).scenes
    return {s.full_name: tuple(getattr(s, name) for name in names) for s in scenes}


def test_nyus_file_gives_each_frame_with_its_room_type_split_and_labels(tmp_path):
    rgb, depth = kinect_sized(photo()), kinect_sized(METRES)
    labelled = matlab_7_3(
        images=np.stack([rgb, 255 - rgb, rgb // 2], axis=-1),
        depths=np.dstack([depth, 2 * depth, 3 * depth]),
        rawDepths=np.dstack([depth * (depth < 2)] * 3),
        labels=np.dstack([kinect_sized(IDS)] * 3),
        scenes=["living_room_0001a", "living_room_0001b", "cafe_0002"],
        sceneTypes=["living_room", "living_room", "cafe"],
    )
    splits = matlab(trainNdxs=np.uint16([[1], [2]]), testNdxs=np.uint16([[3]]))
    write(tmp_path, {"nyu_depth_v2_labeled.mat": labelled, "splits.mat": splits})
    file = tmp_path / "nyu_depth_v2_labeled.mat"
    assert details(file, "group", "scene_type", "split") == {
        "0001": ("living_room_0001", "living_room", "train"),
        "0002": ("living_room_0001", "living_room", "train"),
        "0003": ("cafe_0002", "cafe", "test"),
    }
    scenes = sound(tmp_path, scale=5000, near="dark")
    np.testing.assert_array_equal(scenes["0002"].rgb, 255 - rgb)
    np.testing.assert_array_equal(scenes["0002"].frame.depth, 2 * depth)
    np.testing.assert_array_equal(scenes["0002"].labels, kinect_sized(IDS))
    assert [*vars(scenes["0003"].intrinsics).values()] == pytest.approx(
        [518.858, 519.470, 325.582, 253.736], abs=1e-3
    )
    assert sound(file, depth_kind="raw")["0003"].median_depth_m == 1.2
    file.write_bytes(labelled[:9000])
    assert "nyu_depth_v2_labeled.mat: the HDF5 file is truncated" in the_problem(tmp_path)


def sun_frame(at, scene_type):
    return {
        f"{at}/image/0000103.jpg": encoded(photo(), "JPEG"),
        f"{at}/depth/0000103.png": millimetres() * 8,
        f"{at}/depth_bfx/0000103.png": millimetres() * 16,
        f"{at}/fullres/0000103.jpg": "x",
        f"{at}/seg.mat": matlab(seglabel=IDS, names=["chair"]),
        f"{at}/intrinsics.txt": "52.9 0 36.5\r\n0 52.8 26.5\r\n0 0 1\r\n",
        f"{at}/scene.txt": scene_type,
    }


def test_sun_rgbds_nyu_frames_get_their_rooms(tmp_path):
    names = ("NYU0001", "NYU0002", "NYU0003", "NYU1449", "NYU1450")
    for name in names:
        write(tmp_path / "SUNRGBD", sun_frame(f"kv1/NYUdata/{name}", "kitchen"))
    groups = details(tmp_path, "group")
    assert groups["NYU0001"] == groups["NYU0002"] == ("NYU0001-0002",) != groups["NYU0003"]
    assert (groups["NYU1449"], groups["NYU1450"]) == (("NYU1441-1449",), ("",))


def test_sun_rgbds_folders_give_cameras_types_and_films(tmp_path):
    write(tmp_path / "SUNRGBD", sun_frame("kv2/kinect2data/000002-resize", "bedroom\n"))
    for film in ("brown_bm_1", "mit_32"):
        write(tmp_path / "SUNRGBD", sun_frame(f"xtion/sun3ddata/{film}/{film}/0000001-0", "lab"))
    assert details(tmp_path, "scene_type", "group", "tags") == {
        "000002-resize": ("bedroom", "", ("kv2",)),
        "brown_bm_1_0000001-0": ("lab", "brown_bm_1", ("xtion",)),
        "mit_32_0000001-0": ("lab", "mit_32", ("xtion",)),
    }
    found = sound(tmp_path)["000002-resize"]
    np.testing.assert_array_equal(found.frame.depth, METRES)
    np.testing.assert_array_equal(found.labels, IDS)
    assert found.intrinsics == Intrinsics(52.9, 52.8, 36.5, 26.5)
    assert sound(tmp_path, depth_kind="filled")["000002-resize"].median_depth_m == 6
    write(tmp_path, {"SUNRGBD/kv2/kinect2data/000002-resize/intrinsics.txt": "529 365"})
    assert "intrinsics.txt: the file must hold the nine numbers" in the_problem(tmp_path)


def hypersim_frame(depth, *camera):
    distance = np.linalg.norm(points_of(depth, *camera), axis=1).reshape(depth.shape)
    at = "ai_001_002/images/scene_cam_01"
    return {
        f"{at}_geometry_hdf5/frame.0007.depth_meters.hdf5": hdf5(dataset=distance.astype("f2")),
        f"{at}_geometry_hdf5/frame.0007.semantic.hdf5": hdf5(dataset=object_mask() * 6 - 1),
        f"{at}_final_hdf5/frame.0007.color.hdf5": hdf5(dataset=np.full((48, 64, 3), 7, "f2")),
        f"{at}_geometry_preview/frame.0007.depth_meters.png": photo(),
    }


def test_hypersims_distance_along_the_ray_becomes_depth(tmp_path):
    focal = 886.81 * 64 / 1024
    depth = np.where(object_mask(), np.nan, np.float32(12))
    write(tmp_path, hypersim_frame(depth, focal, focal, 31.5, 23.5))
    assert "--unknown-camera assume" in the_problem(tmp_path)
    found = sound(tmp_path, unknown_camera="assume")["ai_001_002_cam_01_0007"]
    assert found.intrinsics_assumed
    np.testing.assert_allclose(found.frame.depth, depth, rtol=1e-3)
    assert [*vars(found.intrinsics).values()] == pytest.approx([focal, focal, 31.5, 23.5], abs=0.01)
    assert (found.group, np.unique(found.labels).tolist()) == ("ai_001_002", [0, 5])
    assert (found.rgb == round(0.8 * 255)).all()
    preview = "ai_001_002/images/scene_cam_01_final_preview/frame.0007.tonemap.jpg"
    [found] = sound(
        write(tmp_path, {preview: photo()}) / "ai_001_002", unknown_camera="assume"
    ).values()
    assert (found.name, found.rgb.tolist()) == ("ai_001_002_cam_01_0007", photo().tolist())


def test_hypersim_takes_a_camera_from_scenes_csv_and_never_the_geometry_pass_as_picture(tmp_path):
    at = "ai_001_002/images/scene_cam_01"
    files = hypersim_frame(METRES, 40, 40, 31.5, 60)
    del files[f"{at}_final_hdf5/frame.0007.color.hdf5"]
    files[f"{at}_geometry_preview/frame.0007.color.jpg"] = 255 - photo()
    assert "the frame has no picture" in the_problem(write(tmp_path, files))
    table = "name,fx,fy,cx,cy\nai_001_002_cam_01_0007,40,40,31.5,60"
    write(tmp_path, {f"{at}_final_preview/frame.0007.color.jpg": photo(), "scenes.csv": table})
    [found] = sound(tmp_path).values()
    assert (found.rgb.tolist(), found.intrinsics_assumed) == (photo().tolist(), False)
    np.testing.assert_allclose(found.frame.depth, METRES, rtol=1e-3)


def test_uws_second_version_has_10000_units_per_metre(tmp_path):
    """As the exporter of ardaduz/deep-video-mvs reads it. Millimetres would give a room too."""
    depth = np.full((48, 64), 7500, np.uint16)
    write(tmp_path, {"scene_01/00000-color.png": photo(), "scene_01/00000-depth.png": depth})
    found = sound(tmp_path)["scene_01_00000"]
    assert (found.median_depth_m, found.group, found.unit_assumed) == (0.75, "scene_01", False)


def test_hypersims_tables_give_a_tilted_camera_the_type_and_the_split(tmp_path):
    # A camera with a focal length of 40 pixels and its centre 6 lower, turned by 10 degrees.
    upright = np.array([[32 / 40, 0, 0], [0, 24 / 40, 6 / 40], [0, 0, -1]])
    rays = Rotation.from_euler("x", 10, degrees=True).as_matrix() @ upright
    columns = ",".join(f"M_cam_from_uv_{row}{column}" for row in "012" for column in "012")
    tables = {
        "metadata_camera_parameters.csv": f"scene_name,{columns}\nai_001_002,"
        + ",".join(map(str, rays.ravel())),
        "metadata_camera_trajectories.csv": "Animation,Scene type\nai_001_002_cam_01,Living room",
        "metadata_images_split_scene_v1.csv": "scene_name,split_partition_name\n"
        "ai_001_002,val\nai_001_002,",
    }
    write(tmp_path, hypersim_frame(METRES, 40, 40, 31.5, 29.5) | tables)
    [found] = sound(tmp_path).values()
    np.testing.assert_allclose(found.frame.depth, METRES, rtol=1e-3)
    assert found.intrinsics == Intrinsics(40, 40, 31.5, 29.5)
    assert details(tmp_path, "scene_type", "split") == {found.name: ("Living room", "val")}


def test_uws_films_pair_by_suffix_and_are_groups(tmp_path):
    files = {"desk/desk_1.mat": matlab(bboxes=[1])}
    for at in ("desk/desk_1/desk_1_1", "desk/desk_1/desk_1_10", "table_small/2/table_small_2_1"):
        files |= {
            f"{at}.png": kinect_sized(photo()),
            f"{at}_depth.png": kinect_sized(millimetres()),
        }
    scenes = sound(write(tmp_path / "rgbd-scenes", files))
    assert {name: (each.group, each.median_depth_m) for name, each in scenes.items()} == {
        "desk_1_1": ("desk_1", 3),
        "desk_1_10": ("desk_1", 3),
        "table_small_2_1": ("table_small_2", 3),
    }
    assert scenes["desk_1_1"].intrinsics == Intrinsics(570.3, 570.3, 320, 240)


@pytest.mark.parametrize(("rgb", "depth"), [("", ""), ("KinectColor/", "RegisteredDepthData/")])
def test_b3do_has_raw_and_smoothed_depth(tmp_path, rgb, depth):
    files = {f"{depth}img_0063_abs.png": millimetres(), f"{rgb}img_0063.png": photo()}
    write(tmp_path, files | {f"{depth}img_0063_abs_smooth.png": millimetres() + 1})
    assert sound(tmp_path)["img_0063"].median_depth_m == 3
    assert sound(tmp_path, depth_kind="filled")["img_0063"].median_depth_m == 3.001


@pytest.mark.parametrize(
    ("rgb", "depth", "name"),
    [
        ("frame-01.color.png", "frame-01.depth.png", "frame-01"),
        ("rgb_00045.jpg", "sync_depth_00045.png", "00045"),
        ("a.JPG", "a.npy", "a"),
        ("images/a.png", "images/A_Depth.png", "a"),
        ("rgb/a_rgb.png", "depth/a_depth.png", "a_rgb"),
        ("test_images/a.png", "test_depth/a.png", "a"),
    ],
)
def test_other_usual_names_pair_up(tmp_path, rgb, depth, name):
    scenes = sound(write(tmp_path, {rgb: photo(), depth: millimetres()}))
    assert {name: each.median_depth_m for name, each in scenes.items()} == {name: 3}


def test_pictures_alone_are_scenes_without_depth(tmp_path):
    scenes = sound(write(tmp_path, {"holiday/a.png": photo(), "holiday/b.jpg": photo()}))
    assert [(name, each.frame.depth) for name, each in scenes.items()] == [("a", None), ("b", None)]
    listing = find_scenes(write(tmp_path, {"holiday/maps/c.png": photo()}))
    assert ([each.name for each in listing.scenes], listing.notes) == (
        ["a", "b"],
        ["Not read: maps/."],
    )
    assert "put the pictures in rgb/" in the_problem(write(tmp_path, {"holiday/depth/a.png": b""}))


@pytest.mark.parametrize("has_lists", [True, False])
def test_tum_pairs_by_time(tmp_path, has_lists):
    times = {"rgb": ["102.175304", "102.211214", "102.300000"]}
    times["depth"] = ["102.160407", "102.194330", "102.226738"]
    files = {f"rgb/{time}.png": kinect_sized(photo()) for time in times["rgb"]}
    for metres, time in enumerate(times["depth"], 1):
        files[f"depth/{time}.png"] = np.full((480, 640), 5000 * metres, np.uint16)
    for part in times if has_lists else ():
        lines = "".join(f"{time} {part}/{time}.png\n" for time in [*times[part], "103.0"])
        files[f"{part}.txt"] = f"# timestamp filename\n{lines}"
    scenes = sound(write(tmp_path / "rgbd_dataset_freiburg1_xyz", files))
    assert {name: each.median_depth_m for name, each in scenes.items()} == {
        "102.175304": 1,
        "102.211214": 3,
    }
    assert scenes["102.175304"].group == "rgbd_dataset_freiburg1_xyz"
    assert scenes["102.175304"].intrinsics == Intrinsics(517.3, 516.5, 318.6, 255.3)
    assert find_scenes(tmp_path).notes == [
        "Left out, with no depth within 0.02 s: 1 of 3 pictures.",
        "Not read: depth/102.194330.png, rgb/102.300000.png.",
    ]


def test_a_recording_that_is_only_named_like_tums_is_asked_for_its_units(tmp_path):
    write(tmp_path, {"rgb/5.10.png": photo(), "depth/5.11.png": millimetres()})
    assert "both 5000 and 1000 units per metre" in the_problem(tmp_path)
    write(tmp_path, {"rgb.txt": "5.10 rgb/5.10.png", "depth.txt": "5.11 depth/5.11.png"})
    assert "both 5000 and 1000 units per metre" in the_problem(tmp_path)
    assert sound(tmp_path, scale=1000)["5.10"].median_depth_m == 3
    write(tmp_path, {"rgb.txt": "# file: 'rgbd_dataset_freiburg2_desk.bag'\n5.10 rgb/5.10.png"})
    found = sound(tmp_path)["5.10"]
    assert (found.median_depth_m, found.group) == (0.6, "rgbd_dataset_freiburg2_desk")


def test_several_benchmarks_become_datasets_with_tags_and_splits(tmp_path):
    for at, name in (("test/DES", "a"), ("test/SSD", "a"), ("train", "b")):
        write(tmp_path / at, scene(name))
    assert details(tmp_path, "set_name", "tags", "split") == {
        "DES/a": ("test:DES", ("DES",), "test"),
        "SSD/a": ("test:SSD", ("SSD",), "test"),
        "b": ("train", (), "train"),
    }
    scenes = sound(tmp_path, sets={"test:SSD": DepthOptions(500)})
    assert [each.median_depth_m for each in scenes.values()] == [3, 6, 3]


def test_benchmarks_in_one_folder_are_tagged_with_their_names(tmp_path):
    for name in ("DES_1", "DES_2", "NJU2K_840", "hall_1"):
        write(tmp_path, scene(name))
    assert details(tmp_path, "set_name", "tags") == {
        "DES_1": ("DES", ("DES",)),
        "DES_2": ("DES", ("DES",)),
        "NJU2K_840": ("NJU2K", ("NJU2K",)),
        "hall_1": ("hall", ()),
    }


def test_a_cloud_takes_a_picture_and_a_mask_beside_it(tmp_path):
    points = points_of(METRES, 60, 61, 32, 24)
    write(tmp_path, {"a.ply": ply(points), "b.pcd": pcd(points, photo())})
    assert the_problem(tmp_path).startswith("a.ply: the cloud has no colours")
    assert list(sound(tmp_path / "b.pcd")) == ["b"]
    found = sound(write(tmp_path, {"a.png": photo(), "a_mask.png": object_mask()}))["a"]
    assert (found.rgb.tolist(), found.truth.tolist()) == (photo().tolist(), object_mask().tolist())
    assert found.intrinsics == Intrinsics(60, 61, 32, 24)


def test_a_link_to_a_folder_above_is_not_followed(tmp_path):
    write(tmp_path / "set", scene("a"))
    (tmp_path / "again").symlink_to(tmp_path)
    assert list(sound(tmp_path)) == ["a"]


def test_real_nlpr_and_sun_rgbd_come_as_published(real_data):
    raw, filled = (
        sound(real_data / "sensors/nlpr", depth_kind=kind)["10_03-31-22"]
        for kind in (None, "filled")
    )
    assert (raw.median_depth_m, filled.median_depth_m) == (1.6, 1.407)  # by scipy and NumPy alone
    found = sound(real_data / "sensors/sunrgbd")["img_0063"]
    assert (found.scene_type, found.intrinsics.cx) == ("office", 277.9258)


def test_all_real_sensors_at_once_leave_only_raw_disparity_out(real_data):
    sets = {"tum": DepthOptions(scale=5000), "nus3d": DepthOptions(near="dark")}
    scenes, [problem] = load(real_data / "sensors", sets=sets)
    assert problem.startswith("nyu-raw/depth/NYU.pgm: ")
    assert "raw disparity" in problem
    medians = {"desk_1_1": 0.925, "meeting_small_1_1": 1.181, "img_0063": 1.963, "TUM": 2.415}
    found = {each.name: each.median_depth_m for each in scenes.values() if each.name in medians}
    assert found == pytest.approx(medians, abs=5e-4)
    assert len(scenes) == 8
