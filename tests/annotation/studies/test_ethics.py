"""Consent, the questionnaire, the roster, and what a paper says of the participants."""

import hashlib
from datetime import datetime
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from annotation.models import Participant, Study
from tests.support.answer_files import save
from tests.support.answers import accept, check, download, rows_of
from tests.support.client import Api, finish_jobs
from tests.support.identities import found_in
from tests.support.rooms import NAMES, box

HAND = "Which hand do you write with?"
ASKING = {"asks_age": True, "questionnaire": f"{HAND} | Left | Right | Sinistrodextral\n"}
RIGHT = {"Age": "25–34", HAND: "Right"}


@pytest.fixture
def project(make_project):
    return make_project(NAMES[:1])


def start(person, status=None, **body):
    return person.api.post(person.at, status, **body)


def roster(project, study, **query):
    return rows_of(project.api.get(f"studies/{study}/roster", **query))


def test_the_questionnaire_comes_between_consent_and_work_and_takes_only_its_choices(project):
    study, (person, *_) = project.study("marking", consent="Fine?", **ASKING)
    assert start(person, demographics=RIGHT)["status"] == "consent"
    assert not Participant.objects.exclude(demographics=None).exists()
    assert start(person, agrees=True)["status"] == "questionnaire"
    assert Api().page(f"/task/{person.token}/").count('value="prefer not to say"') == 2
    for wrong in ({"Age": "25–34"}, RIGHT | {"Age": "31"}, RIGHT | {"Name": "Right"}):
        start(person, 400, demographics=wrong)
    assert start(person, demographics=RIGHT | {HAND: "prefer not to say"})["status"] == "work"
    project.api.patch(f"marking-studies/{study}", asks_gender=True)
    assert person.task["status"] == "questionnaire"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Fine? | Yes | No\n\nHandedness: left, right", "Line 3 needs a question and 2 to 12"),
        ("Fine? | Yes | Prefer not to say", "Line 1 needs"),
        ("Age | Young | Old", "repeats"),
        ("\n".join(f"{n}? | Yes | No" for n in range(11)), "at most 10"),
    ],
)
def test_a_questionnaire_that_cannot_be_read_is_refused(make_project, text, cause):
    project = make_project(None)
    refused = project.api.post(f"{project.at}/marking-studies", 400, name="m", questionnaire=text)
    assert cause in refused["questionnaire"][0]


def test_someone_can_decline_and_change_their_mind_but_not_decline_afterwards(project):
    study, (person, *_) = project.study("marking", consent="Fine?")
    assert start(person, declines=True)["status"] == "declined"
    assert (roster(project, study)[0]["status"], person.task["status"]) == ("declined", "consent")
    person.mark(project.scenes[NAMES[0]], status=400)
    assert start(person, agrees=True)["status"] == "work"
    assert "withdraw" in start(person, 400, declines=True)["detail"]
    assert roster(project, study)[0]["status"] == "working"


def test_the_roster_keeps_pay_apart_from_counting_and_identities_to_those_who_ask(project):
    study, (person, *others) = project.study("marking", consent="Fine?", **ASKING)
    before = timezone.now().replace(microsecond=0)
    start(person, agrees=True, demographics=RIGHT)
    person.mark(person.scenes[0], seconds=90)
    assert person.task["status"] == "finished"
    project.api.patch(f"participants/{person.id}", label="=Oswaldo", exclusion_reason="Careless")
    row, waiting, *_ = roster(project, study)
    assert before <= datetime.fromisoformat(row["consented"]) <= timezone.now()
    shown = ("status", "earned_pay", "answers", "minutes_worked", "scenes")
    assert [row[name] for name in shown] == ["finished", "yes", "excluded", "1.5", "1"]
    assert [waiting[name] for name in ("status", "earned_pay", "consented")] == [
        "not started", "no", "",
    ]  # fmt: skip
    assert not {"'=Oswaldo", "Careless", "Right"} & {*row.values()}
    named = roster(project, study, identities=True)[0]
    assert [named[name] for name in ("label", "Age", HAND)] == ["'=Oswaldo", "25–34", "Right"]
    page = project.api.get(f"/marking-studies/{study}/").decode()
    assert f"Annotator 2\thttp://testserver/task/{others[0].token}/\nAnnotator 3\t" in page


@pytest.mark.slow
def test_only_totals_of_the_questionnaire_leave_the_site_and_erasure_takes_the_rest(project):
    settings = {"annotators": 5, "consent": "Fine?", "own_question": "What would you grab?"}
    study, people = project.study("marking", **settings, **ASKING)
    project.run("centre-prior")

    def protocol():
        finish_jobs()
        return str(project.api.get(f"{project.at}/reports/protocol"))

    for number, person in enumerate(people):
        start(person, agrees=True, demographics=RIGHT | ({} if number else {HAND: "Left"}))
        person.mark(person.scenes[0], box(40, 30, 120, 90))
    for sentence in (
        "in answer to “What would you grab?”",
        "In all, 5 annotators took part.",
        f"Age: 25–34 (5). {HAND} Left (1), Right (4).",
        "kappa over pixels averaged 1.00 on the study's 1 complete scene.",
    ):
        assert sentence in protocol()
    project.api.post(
        f"{project.at}/members", username=(reader := Api("reader")).user.username, role="reader"
    )
    assert reader.get(f"participants/{people[0].id}")["demographics"] is None
    assert "25–34" not in reader.page(f"/marking-studies/{study}/")
    for identities in (False, True):
        archive = download(project, f"{project.at}/archive", identities=identities)
        assert bool(found_in(*archive.values(), wanted={"25\\u201334"})) == identities
    project.api.patch(f"participants/{people[1].id}", exclusion_reason="Careless")
    project.api.patch(f"marking-studies/{study}", annotators=4)
    assert "The answers of 1 annotator were excluded." in protocol()
    assert "25–34" not in protocol()
    project.api.delete(f"participants/{people[0].id}")
    assert "Left" not in {row[HAND] for row in roster(project, study, identities=True)}


def test_own_instructions_follow_the_standard_ones_except_where_people_saw_only_them(project):
    _, (fresh, *_) = project.study("marking", instructions="Think of <b>a</b> robot.")
    _, (begun, *_) = project.study("marking", instructions="Mark the chairs.")
    _, (plain, *_) = project.study("marking")
    for person in (begun, plain):
        person.mark(person.scenes[0])
    migration = import_module("annotation.migrations.0008_quality_and_questionnaire")
    migration.keep_instructions(apps, SimpleNamespace(connection=connection))
    page = Api().page(f"/task/{fresh.token}/")
    assert page.index("outline up to 4 regions") < page.index("Think of &lt;b&gt;a")
    assert "outline up to" not in Api().page(f"/task/{begun.token}/")
    assert "outline up to" in Api().page(f"/task/{plain.token}/")


def test_the_protocol_gives_the_viewers_agreement(make_project):
    project = make_project(NAMES[:3])
    settings = {"viewers": 2, "asks_pointing": False, "has_checks": False}
    runs = project.run("centre-prior", "nearness")
    _, viewers = project.study("rating", run_ids=runs, own_question="Is it a room?", **settings)
    summaries = sorted(item["id"] for item in viewers[0].items)
    # By hand: a covariance of 3 over variances of 4 and 4.
    for viewer, scores in zip(viewers, ([1, 1, 2, 2, 3, 3], [1, 1, 2, 3, 2, 3]), strict=True):
        for summary, score in zip(summaries, scores, strict=True):
            viewer.vote(summary, score)
    finish_jobs()
    protocol = str(project.api.get(f"{project.at}/reports/protocol"))
    assert "They were asked: “Is it a room?” In all, 2 viewers took part." in protocol
    assert "a mean correlation of 0.75 with" in protocol


def test_an_own_question_is_asked_locked_and_comes_back_from_a_download(project, tmp_path):
    study, (person, *_) = project.study("marking", own_question="Where: would you\nsit?")
    page = Api().page(f"/task/{person.token}/")
    assert "Where: would you sit?" in page
    assert "What attracts you" not in page
    person.mark(person.scenes[0], box(1, 1, 90, 90))
    project.api.patch(f"marking-studies/{study}", 400, own_question="")
    answers, _ = check(
        project, tmp_path / "back", download(project, f"marking-studies/{study}/files")
    )
    assert accept(project, answers)["state"] == "done"
    assert Study.objects.exclude(pk=study).get().own_question == "Where: would you sit?"


def test_the_benchmark_carries_its_licence_citation_protocol_and_checksums(
    project, make_project, tmp_path
):
    assert "LICENSE.txt" not in download(project, f"{project.at}/truth-files")
    project.api.patch(project.at, licence="CC BY 4.0", citation="@misc{rooms, title={Räume}}")
    _, (person,) = project.study("marking", annotators=1, min_votes=1)
    person.mark(person.scenes[0], box(1, 1, 90, 90))
    finish_jobs()
    files = download(project, f"{project.at}/truth-files")
    assert files["LICENSE.txt"] == b"CC BY 4.0\n"
    assert "Räume" in files["CITATION.txt"].decode()
    assert "In all, 1 annotator took part." in " ".join(files["PROTOCOL.txt"].decode().split())
    other = make_project(None, "other")
    assert other.import_folder(save(tmp_path / "benchmark", files))["state"] == "done"
    lines = files.pop("SHA256SUMS.txt").decode().splitlines()
    assert lines == [f"{hashlib.sha256(data).hexdigest()}  {path}" for path, data in files.items()]
