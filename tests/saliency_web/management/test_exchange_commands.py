import io
import json
import shutil
from pathlib import Path

import pytest
from django.core.management import call_command

from annotation.models import Marking, MarkingStudy
from pipeline.errors import InputError
from pipeline.formats.pictures import encode_png
from tests.support.answer_files import block, save, unzipped
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture, zipped

LEFT, TOP = (block(0, 0, *corner, WIDTH, HEIGHT) for corner in ((50, HEIGHT), (WIDTH, 30)))


@pytest.fixture(autouse=True)
def files(make_project, tmp_path, monkeypatch):
    """Ann has marked two rooms, and Bo the first."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("saliency_web.management.choosing.prepare_site", lambda: None)
    make_project(username="admin")
    masks = {f"Ann/{NAMES[0]}": LEFT, f"Ann/{NAMES[1]}": LEFT, f"Bo/{NAMES[0]}": TOP}
    save(tmp_path / "pilot", {f"{path}.png": encode_png(mask) for path, mask in masks.items()})


def run(line):
    printed = io.StringIO()
    call_command(*line.split(), stdout=printed, stderr=io.StringIO())
    return printed.getvalue()


def test_answers_go_in_and_their_ground_truth_comes_out_with_no_worker():
    preview = json.loads(run("import_answers pilot --dry-run --json"))
    assert [(one["name"], one["new"]) for one in preview["people"]] == [("Ann", 2), ("Bo", 1)]
    assert not Marking.objects.exists()
    assert run("import_answers pilot").endswith("Added 3 answers by 2 people to pilot.\n")
    assert "No answers were added" in run("import_answers pilot")

    run("export truth --study pilot --out truth")
    assert not list(Path().glob(".partial-*"))
    assert [path.stem for path in Path("truth/GT").iterdir()] == [NAMES[0]]
    assert (read_picture(f"truth/GT/{NAMES[0]}.png") == 255 * (LEFT & TOP)).all()
    run("export coco --identities --out coco.zip")
    assert "answers/Bo.json" in unzipped(Path("coco.zip").read_bytes())


def test_each_path_may_be_one_persons_folder_or_zip():
    Path("Bo.zip").write_bytes(zipped(save(Path("masks"), {f"{NAMES[0]}.png": encode_png(TOP)})))
    run("import_answers pilot/Ann Bo.zip --study both --min-votes 1")
    study = MarkingStudy.objects.get(name="both")
    assert ([*map(str, study.participants.all())], study.rule) == (["Ann", "Bo"], "at least 1 of 2")


def test_a_folder_keeps_its_whole_name_and_is_never_unpacked_into():
    Path("pilot/Ann").rename("Ann v1.2")
    shutil.make_archive("Ann v1.2", "gztar", "pilot")
    with pytest.raises(InputError, match=r"another path is also called Ann v1\.2"):
        call_command("import_answers", "Ann v1.2", "Ann v1.2.tar.gz")
    assert not Path("Ann v1.2/Bo").exists()
    for source, person, name in (
        ("Ann v1.2", "Ann v1.2", "Imported answers"),
        ("Ann v1.2.tar.gz", "Bo", "Imported answers (2)"),
    ):
        call_command("import_answers", source, stdout=io.StringIO())
        study = MarkingStudy.objects.latest("id")
        assert (study.name, str(study.participants.get())) == (name, person)


def test_consensus_on_exported_masks_is_the_sites_ground_truth():
    run("import_answers pilot")
    run("export masks --identities --out masks")
    line = "consensus masks/answers/Ann masks/answers/Bo --min-votes 2 --out gt"
    with pytest.raises(InputError, match="1 of 2 names are missing"):
        run(line)
    assert run(f"{line} --partial").startswith("Wrote 1 masks")
    assert (read_picture(f"gt/{NAMES[0]}.png") == 255 * (LEFT & TOP)).all()


def test_a_failure_names_its_cause_and_leaves_nothing(tmp_path):
    save(tmp_path, {f"pilot/Bo/{NAMES[1]}.png": b""})
    before = sorted(tmp_path.iterdir())
    for line, cause in {
        "import_answers pilot": f"1 problem in the files.* Bo/{NAMES[1]}.png: the file is empty",
        "import_answers nowhere": "nowhere: there is no such file or folder",
        "import_answers pilot/Ann --min-votes 2": "2 of 1 annotators can never agree",
        "import_answers pilot --project x": "no project is called 'x'; .*admin's project",
        "export truth --out pilot": "pilot is there already",
        "export votes --out votes.csv": "there is no rating study",
        "export truth --provisional --out truth": "no scene whose ground truth is provisional",
    }.items():
        with pytest.raises(InputError, match=cause):
            run(line)
    assert sorted(tmp_path.iterdir()) == before
    assert not MarkingStudy.objects.exists()
