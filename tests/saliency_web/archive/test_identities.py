"""Nothing that identifies a participant leaves the site, or reaches a reader, unless asked for."""

import io
import json
import zipfile

import pytest
from django.core.management import call_command
from django.db import models

from annotation.models import Marking, Participant, Project, Study
from annotation.studies.participants.identities import mentions
from pipeline.formats.answers import FORMATS
from saliency_web.management.commands import export_project
from tests.support.answers import accept, check, download
from tests.support.archives import exported, imported, members_of, rows_in
from tests.support.client import Api, finish_jobs
from tests.support.identities import CODE, SECRETS, found_in, with_named_people
from tests.support.viewers import send_fixations


@pytest.fixture
def named(project, tmp_path):
    return with_named_people(project, tmp_path)


def fetched(api, address, **query):
    """A response's headers and body."""
    address = address if address.startswith("/") else f"/api/v1/{address}"
    response = api.client.get(address, query)
    assert response.status_code == 200, address
    body = b"".join(response.streaming_content) if response.streaming else response.content
    return [str(response.headers).encode(), body]


def downloads(project, named):
    yield f"{project.at}/archive/", {}
    for study in (named.imported, named.marking):
        for format in FORMATS:
            yield f"marking-studies/{study}/files/", {"format": format, "everything": True}
    for format in ("csv", "sureal", "pointings", "pictures"):
        yield f"rating-studies/{named.rating}/files/", {"format": format, "everything": True}
    yield f"gaze-studies/{named.gaze}/points/", {}


@pytest.mark.slow
def test_no_download_report_or_snapshot_identifies_anyone_by_default(project, named):
    snapshot = project.api.post(
        f"{project.at}/snapshots", name="S", may_lack=True, truth=named.imported
    )
    project.api.get(f"{project.at}/reports/attention")
    finish_jobs()
    for address, query in (
        *downloads(project, named),
        (f"{project.at}/truth-files/", {"truth": named.imported}),
        (f"{project.at}/reports/everything/", {"truth": named.imported}),
        (f"{project.at}/reports/attention/", {}),
        (snapshot["page"], {}),
    ):
        assert found_in(*fetched(project.api, address, **query)) == set(), (address, query)


@pytest.mark.slow
def test_only_a_researcher_who_asks_gets_identities(project, named):
    reader, given = Api("reader"), set()
    project.api.post(f"{project.at}/members", username="reader", role="reader")
    for address, query in downloads(project, named):
        reader.get(f"/api/v1/{address}", 403, identities=True, **query)
        found = found_in(*fetched(project.api, address, identities=True, **query))
        assert found, address
        given |= found
    assert given == SECRETS


@pytest.mark.slow
def test_a_reader_sees_no_identity_on_any_page_or_in_the_api(project, named, tmp_path):
    reader = Api("reader")
    project.api.post(f"{project.at}/members", username="reader", role="reader")
    for study in Study.objects.all():  # their names are the researchers' to choose
        project.api.patch(f"{study.kind}-studies/{study.pk}", name=study.kind)
    upload, _ = check(project, tmp_path / "zelinda-again", named.coco)
    reader.get(upload, 403)
    reader.get(upload.removesuffix("/answers"), 403)
    addresses = [f"{project.at}/{part}/" for part in ("jobs", "uploads")]
    addresses += [f"jobs/{job['id']}/" for job in project.api.get(f"{project.at}/jobs")]
    addresses += [f"/{project.at}/{part}/" for part in ("files", "studies", "scenes")]
    addresses += [f"rating-studies/{named.rating}/opinions/"]
    for study in Study.objects.all():
        own = f"{study.kind}-studies/{study.pk}/"
        addresses += [own, study.get_absolute_url(), f"studies/{study.pk}/participants/"]
    for address in addresses:
        assert found_in(*fetched(reader, address)) == set(), address
    scene = Project.objects.get().scenes.first().get_absolute_url()
    for study in (named.imported, named.marking):
        assert found_in(*fetched(reader, scene, truth=study)) == set()
        assert found_in(*fetched(project.api, scene, truth=study))
    preview = reader.post(f"tasks/preview-{named.marking}")
    assert CODE not in json.dumps(preview) + reader.page(Study(pk=named.marking).preview_link)


@pytest.mark.slow
def test_an_archive_without_identities_keeps_who_said_what_and_every_score(project, named):
    archive = exported(project.api, project.id)
    copy = imported(project.api, archive)
    for ours, theirs in zip(
        *(Study.objects.filter(project=pk) for pk in (project.id, copy)), strict=True
    ):
        assert [(p.pseudonym, bool(p.exclusion_reason)) for p in ours.participants.all()] == [
            (p.label, bool(p.exclusion_reason)) for p in theirs.participants.all()
        ]
    finish_jobs()
    boards = [project.api.get(f"projects/{pk}/leaderboard")["rows"] for pk in (project.id, copy)]
    assert [row["figures"] for row in boards[0]] == [row["figures"] for row in boards[1]] != []
    digests = Marking.objects.filter(participant__study=named.imported).values_list(
        "key", flat=True
    )
    keys = {row["key"] for row in rows_in(members_of(archive), "annotation.Marking")}
    assert len(digests) == 6
    assert not keys & set(map(str, digests)), "a guessed name could be checked against them"


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--identities", "--then-delete"])
def test_a_project_that_is_moved_keeps_its_identities(
    project, named, tmp_path, monkeypatch, option
):
    monkeypatch.setattr(export_project, "is_site_running", lambda: False)
    fields = ("label", "prolific_id", "exclusion_reason", "study__completion_code", "study__name")
    before = list(Participant.objects.values_list(*fields))
    call_command("export_project", str(project.id), str(tmp_path), option)
    (file,) = tmp_path.glob("*-with-identities.zip")
    copy = imported(project.api, file.read_bytes())
    assert list(Participant.objects.filter(study__project=copy).values_list(*fields)) == before


@pytest.mark.slow
def test_the_commands_write_identities_only_when_asked(project, named, tmp_path):
    call_command("export_project", str(project.id), str(tmp_path / "project.zip"))
    assert found_in((tmp_path / "project.zip").read_bytes()) == set()
    for out, options in (("plain.zip", []), ("named.zip", ["--identities"])):
        arguments = ["--user", "owner", "--study", "Zelinda", "--out", str(tmp_path / out)]
        call_command("export", "coco", *arguments, *options)
        names = zipfile.ZipFile(io.BytesIO((tmp_path / out).read_bytes())).namelist()
        assert ("answers/Zelinda.json" in names) == bool(options)


@pytest.mark.slow
def test_a_download_imported_again_finds_the_same_people(project, named, tmp_path):
    masks = download(project, f"marking-studies/{named.imported}/files", identities=True)
    accept(project, check(project, tmp_path / "masks", masks)[0], name="From masks")
    from_masks = Study.objects.get(name="From masks").pk
    before = list(Participant.objects.values_list("id", "label"))
    for study, format, options in (
        (named.imported, "coco", {"study": named.imported}),
        (named.marking, "coco", {"study": named.marking}),
        (from_masks, "masks", {}),
    ):
        files = download(project, f"marking-studies/{study}/files", format=format)
        answers, state = check(project, tmp_path / f"again-{study}", files, **options)
        assert (state["preview"]["study"], state["preview"]["new"]) == (study, 0)
        accept(project, answers)
    points = project.api.get(f"gaze-studies/{named.gaze}/points").decode().splitlines()
    upload, _ = send_fixations(project, {"points.csv": points})
    job = project.finished(project.api.post(f"{upload}/fixations/accept", study=named.gaze))
    assert job["state"] == "done"
    assert list(Participant.objects.values_list("id", "label")) == before


def test_it_is_known_which_texts_of_a_participant_identify_them():
    """A new one needs a decision in archive/identities.py."""
    kinds = models.CharField | models.TextField
    texts = {field.name for field in Participant._meta.fields if isinstance(field, kinds)}
    prolific = {"prolific_id", "prolific_study", "prolific_session"}
    assert texts == {"label", "exclusion_reason", *prolific, "token", "seed", "withheld"}


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("maria_lopez-final.json", "Maria Lopez", True),
        ("Annotated rooms", "Ann", False),
        ("Pilot 2", "2", False),
        ("李明 2027", "李明", True),
    ],
)
def test_a_name_is_found_as_whole_words(text, name, expected):
    assert mentions(text, [name]) == expected
