import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.formats.packing import distinct, file_stem, zip_chunks
from tests.support.answer_files import seeded, unzipped


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("büro 场景 #1", "büro 场景 #1"),
        ("../a\\b:c?", "_._a_b_c_"),
        ("nul.v2", "nul_.v2"),
        ("end.", "end_"),
        ("a\r\nb", "a__b"),
        ("场" * 99, "场" * 66),
        ("", "_"),
    ],
)
def test_a_name_changes_only_where_a_file_system_would_refuse_it(name, stem):
    assert file_stem(name) == stem


def test_names_that_would_be_one_file_are_numbered_and_a_legal_one_keeps_its_own():
    names = dict(enumerate(["a?", "a_", "A_", "rgb"]))
    assert distinct(names, reserved=["RGB"]) == {0: "a_ (3)", 1: "a_", 2: "A_ (2)", 3: "rgb (2)"}


@seeded(60)
@given(st.lists(st.text("aA./\\ ü\u0308u\x00(2)", max_size=5), max_size=8), st.binary())
def test_any_names_make_as_many_files_in_one_folder(names, content):
    paths = [f"{stem}.png" for stem in distinct(dict(enumerate(names))).values()]
    files = unzipped(b"".join(zip_chunks((path, content) for path in paths)))
    assert files == dict.fromkeys(paths, content)
    assert len({path.casefold() for path in files}) == len(names)
    assert not any("/" in path or path.startswith(".") for path in files)


def test_an_archive_is_sent_before_its_later_files_are_made():
    made = []

    def files():
        for number in range(3):
            made.append(number)
            yield f"{number}.json", iter([b"[", b"]"])

    chunks = zip_chunks(files())
    first = next(chunks)
    assert made == [0]
    assert unzipped(first + b"".join(chunks)) == {f"{n}.json": b"[]" for n in range(3)}
