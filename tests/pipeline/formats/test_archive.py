import gzip
import io
import random
import shutil
import stat
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

from pipeline.errors import InputError
from pipeline.formats import archive
from pipeline.formats.archive import safe_relative_path, unpack
from pipeline.formats.scenes import find_scenes
from tests.pipeline.scene_files import encoded, scene

FLAGS, SIZE = 8, 24  # places in a member's record in the central directory


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    written = io.BytesIO()
    with zipfile.ZipFile(written, "w", compression) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return written.getvalue()


def with_record(data, place, value):
    start = data.rindex(b"PK\x01\x02") + place
    return data[:start] + value + data[start + len(value) :]


def unpacked(data, folder):
    unpack(io.BytesIO(data), folder)
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def test_a_macs_zip_of_a_folder_gives_its_scenes(tmp_path):
    decomposed = "bu\N{COMBINING DIAERESIS}ro 场景 #1"
    files = {"study/": b"", "study/.DS_Store": b"x", "__MACOSX/study/rgb/._a.png": b"x"}
    files |= {f"study/{path}": encoded(picture) for path, picture in scene(decomposed).items()}
    # macOS leaves the flag for UTF-8 names unset.
    assert len(unpacked(with_record(zipped(files), FLAGS, b"\0\0"), tmp_path)) == 3
    listing = find_scenes(tmp_path)
    [found] = listing.scenes
    assert (found.name, listing.problems) == ("büro 场景 #1", [])
    assert found.depth.is_file()
    assert found.truth.is_file()


def test_windows_paths_become_folders(tmp_path):
    files = {"rgb\\": b"", "rgb\\a.png": b"x", "rgb\\Thumbs.db": b"x", "./gt/a.png": b"x"}
    assert unpacked(zipped(files), tmp_path) == ["gt/a.png", "rgb/a.png"]


@pytest.mark.parametrize("name", ["../a", "rgb/../../a", "..\\a", "{outside}/a", "C:\\a", "C:a"])
def test_a_path_that_leaves_the_folder_stops_everything(tmp_path, name):
    files = {"fine.png": b"x", name.format(outside=tmp_path): b"x"}
    with pytest.raises(InputError, match="leaves its folder"):
        unpacked(zipped(files), tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["", ".", "a\0b", "\udc80", "é" * 128, "a/" * 501])
def test_impossible_names_are_refused(name):
    with pytest.raises(InputError, match=r"not a file name|too long"):
        safe_relative_path(name)


def test_a_link_becomes_a_plain_file(tmp_path):
    link = zipfile.ZipInfo("rgb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert unpacked(zipped({link: b".."}), tmp_path) == ["rgb"]
    assert not (tmp_path / "rgb").is_symlink()


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_UNPACKED_BYTES", 10**6, "unpacks to more than"), ("MAX_FILES", 1, "more than 1 files")],
)
def test_a_bomb_is_refused_before_anything_is_written(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(InputError, match=cause):
        unpacked(zipped({"a": bytes(10**6), "b": b"x"}), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_zip_may_not_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1_500_000))
    with pytest.raises(InputError, match="no room for the 1 MB"):
        unpacked(zipped({"a": bytes(10**6)}), tmp_path)


def test_a_member_that_understates_its_size_is_not_unpacked(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        unpacked(with_record(zipped({"a": bytes(10**6)}), SIZE, b"\x09\0\0\0"), tmp_path)
    assert (tmp_path / "a").stat().st_size <= 9


PLAIN = zipped({"name": b"content"}, zipfile.ZIP_STORED)
UNUSABLE = {
    "other file": (b"Rar!", "not a ZIP file"),
    "cut": (PLAIN[:-9], "not a ZIP file"),
    "last part only": (PLAIN[9:], "damaged"),
    "changed": (PLAIN.replace(b"content", b"Content"), "damaged"),
    "password": (with_record(PLAIN, FLAGS, b"\x01"), "password"),
    "code page": (PLAIN.replace(b"name", b"b\x81ro"), "not UTF-8"),
    "bzip2": (zipped({"a": b"x"}, zipfile.ZIP_BZIP2), "compression"),
    "twice": (zipped({"rgb/a": b"x", "rgb\\a": b"y"}), "clashes"),
    "file and folder": (zipped({"rgb": b"x", "rgb/a": b"y"}), "clashes"),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_unusable_archives_are_refused_with_the_cause(tmp_path, kind):
    data, cause = UNUSABLE[kind]
    with pytest.raises(InputError, match=cause):
        unpacked(data, tmp_path)


def tarred(files, kind=tarfile.REGTYPE):
    written = io.BytesIO()
    with tarfile.open(fileobj=written, mode="w:gz") as packed:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.type, member.linkname = len(content), kind, "elsewhere"
            packed.addfile(member, io.BytesIO(content))
    return written.getvalue()


def test_a_tar_file_gives_its_plain_files_alone(tmp_path):
    files = {"./set/rgb/büro.png": b"picture", "set/._rgb": b"x"}
    archive.unpack_named("set.TGZ", io.BytesIO(tarred(files)), tmp_path)
    archive.unpack_named("set.tar.gz", io.BytesIO(tarred({"link": b""}, tarfile.SYMTYPE)), tmp_path)
    found = {p.name: p.read_bytes() for p in tmp_path.rglob("*") if not p.is_dir()}
    assert found == {"büro.png": b"picture"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (tarred({"../outside.png": b"x"}), "leaves its folder"),
        (tarred({"a.png": random.Random(0).randbytes(9000)})[:4000], "damaged"),
        (gzip.decompress(tarred({"a.png": b"x", "b.png": b"x"}))[:1024], "damaged"),
        (tarred({"a.png": bytes(10**6)}), "more than 200 times its size"),
    ],
    ids=["path", "cut", "cut between files", "bomb"],
)
def test_a_bad_tar_file_is_refused(tmp_path, monkeypatch, data, cause):
    monkeypatch.setattr(archive, "GROWTH_COUNTS_FROM_BYTES", 10**5)
    with pytest.raises(InputError, match=cause):
        archive.unpack_named("set.tar", io.BytesIO(data), tmp_path / "set")
    assert not (tmp_path / "outside.png").exists()
