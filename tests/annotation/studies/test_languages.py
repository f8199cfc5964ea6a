"""Participants read a study in its language, and nothing else changes with it."""

import gettext
import html
import re
import subprocess
import uuid

import pytest
from django.utils import translation

from annotation.models import Refusal, Study
from annotation.studies.languages import languages
from tests.conftest import ROOT
from tests.support.client import Api
from tests.support.fixtures import missing
from tests.support.rooms import box
from tools import translations

each_catalogue = pytest.mark.parametrize("po", translations.CATALOGUES, ids=lambda po: po.parts[-3])
TEMPLATES = [
    path
    for pattern in ("task/*", "*/task.html", "marking/_texts.html", "marking/_tool.html")
    for path in (ROOT / "templates/studies").glob(pattern)
]
SCRIPTS = [
    path
    for folder in ("task", "marking", "rating", "pointer")
    for path in (ROOT / "static/js" / folder).rglob("*.js")
]


def run(*command):
    try:
        ended = subprocess.run(command, capture_output=True, text=True)
    except FileNotFoundError:
        missing("gettext is not installed")
    assert ended.returncode == 0, ended.stderr


def compiled(path):
    with path.open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


def readable(page):
    """Returns a page's text, with that of its attributes for screen readers."""
    labels = re.findall(r'(?:title|aria-label|alt|placeholder|"failure" content)="([^"]*)"', page)
    return html.unescape(" ".join([re.sub(r"<[^>]*>", " ", page), *labels]))


def test_the_template_has_every_marked_text():
    run("xgettext", "--version")
    assert translations.TEMPLATE.read_text() == translations.extract(), "run tools.translations"


@each_catalogue
def test_a_catalogue_is_complete_and_compiled_with_the_right_placeholders(po, tmp_path):
    run("msgcmp", po, translations.TEMPLATE)
    run("msgcmp", "--use-untranslated", translations.TEMPLATE, po)
    run("msgfmt", "--check-format", "-o", tmp_path / "fresh.mo", po)
    assert compiled(po.with_suffix(".mo")) == compiled(tmp_path / "fresh.mo")


@each_catalogue
def test_a_translation_keeps_its_tags_and_is_safe_in_an_attribute(po):
    def markup(text):
        return re.findall(r'<[^>]*>|["<>&{}]|%(?!\(\w+\)s)', text)

    for english, translated in compiled(po.with_suffix(".mo")).items():
        if english:
            english = english if isinstance(english, str) else english[0]
            assert markup(translated) == markup(english), english


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: "/".join(path.parts[-2:]))
def test_no_text_of_a_template_is_left_unmarked(path):
    source = re.sub(r"{% blocktrans.*?endblocktranslate %}", "", path.read_text(), flags=re.S)
    arguments = re.findall(r'[=:]"[A-Z][^"]*"', " ".join(re.findall(r"{[{%].*?[%}]}", source)))
    source = re.sub(r"{[{%#].*?[#%}]}|data-[\w-]+=|Saliency Web", "", source, flags=re.S)
    assert arguments + re.findall(r"[A-Za-z]{2,}", readable(source)) == []


def test_the_scripts_have_no_words_of_their_own_and_the_pages_have_all_that_they_name():
    code = re.sub(
        r"/\*.*?\*/|//[^\n]*", "", "".join(path.read_text() for path in SCRIPTS), flags=re.S
    )
    strings = [found[1:-1] for found in re.findall(r'"[^"\n]*"|`[^`\n]*`', code)]
    worded = r"[A-Z][a-z]+([ .:…].*)?|[^#]*\} [a-z]+( .*|\.)?"
    assert {text for text in strings if re.fullmatch(worded, text)} <= {"Enter", "Arrow"}
    pages = "".join(path.read_text() for path in TEMPLATES)
    assert set(re.findall(r'\btext\("([\w-]+)"', code)) <= set(
        re.findall('data-text="(.*?)"', pages)
    )


@pytest.mark.slow
def test_the_three_tasks_have_no_english_in_chinese_whatever_the_browser_asks(project):
    asking = {"consent": "同意书", "asks_age": True, "asks_gender": True, "asks_vision": True}
    names = r"Saliency Web|Prolific|Cancel participation|(Annotator|Viewer) 1|JavaScript|{\w+}"
    names += "|Chrome|Edge|Firefox|Safari|Ctrl|Shift|Enter|Esc"
    visitor = Api()
    visitor.client.credentials(HTTP_ACCEPT_LANGUAGE="de")
    visitor.client.cookies["django_language"] = "fr"
    for kind in ("marking", "pointer", "rating"):
        own = {"run_ids": project.run("centre-prior")} if kind == "rating" else {}
        study, (person, *_) = project.study(kind, language="zh-hans", **asking, **own)
        link = project.api.patch(f"{kind}-studies/{study}", open_places=1)["open_link"]
        for url in (f"/task/{person.token}/", link.removeprefix("http://testserver")):
            page = visitor.page(url)
            assert '<html lang="zh-hans"' in page
            assert re.findall(r"[A-Za-z]{2,}", re.sub(names, "", readable(page))) == []
    assert translation.get_language() == "en"


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("marking", {"max_regions": 1}, ["den einen Bereich", "von 1 Bereich."]),
        ("marking", {"own_question": "Close"}, ["bis zu 4 Bereiche", "> Close </h1>"]),
        ("pointer", {"viewing_seconds": 1}, ["für 1 Sekunde."]),
        ("pointer", {"viewing_seconds": 1.5}, ["für 1,5 Sekunden.", 'seconds="1.5"']),
    ],
)
def test_numbers_agree_with_their_nouns_and_own_texts_stay(project, kind, settings, words):
    _, (person, *_) = project.study(kind, language="de", **settings)
    page = person.api.page(f"/task/{person.token}/")
    assert [text for text in words if text not in page] == []


def test_only_what_participants_read_is_translated(project):
    study, (person, *_) = project.study("marking", language="de", asks_gender=True)
    at = f"marking-studies/{study}"
    assert 'value="woman" required> <span class="written">Frau' in Api().page(
        f"/task/{person.token}/"
    )
    person.api.post(person.at, demographics={"Gender": "woman"})
    scene = person.scenes[0]
    assert person.mark(10**6, status=400) == {
        "detail": "Diese Szene gehört nicht zu Ihrer Aufgabe.",
        "cause": {"detail": "This scene is not part of your task."},
    }
    assert Refusal.objects.get().reason == "This scene is not part of your task."
    malformed = person.api.post(f"{person.at}/markings", 400, key=uuid.uuid4(), regions=[])
    assert malformed["detail"].startswith("Die Website hat das nicht angenommen.")
    assert malformed["cause"] == {"item": ["This field is required."]}
    token = Study.objects.get(pk=study).open_token
    assert "kein Platz frei" in Api().post(f"join/{token}", 400)["detail"]

    person.mark(scene, box(1, 1, 50, 50))
    project.api.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "de"
    page = html.unescape(project.api.page(f"/{at}/"))
    assert '<html lang="en"' in page
    assert "What attracts you in this scene?" in page
    assert "annotators read the task's standard texts in German (model-translated)." in page
    assert "Simplified Chinese (model-translated)</option>" in page
    refusal = project.api.patch(at, 400, language="fr")
    assert refusal == {"detail": "The language cannot change after the first answer."}
    assert project.api.patch(at, name="Renamed")["language"] == "de"
    assert project.api.post(f"studies/{study}/duplicate", name="Copy")["id"] != study
    assert Study.objects.get(name="Copy").language == "de"

    project.api.post(f"participants/{person.id}/link")
    assert "Dieser Link wurde ersetzt" in Api().page(f"/task/{person.token}/", status=404)
    assert person.mark(scene, status=404)["detail"] == "Dieser Link funktioniert nicht mehr."


def test_a_site_adds_a_language_in_its_data_folder(project, settings, tmp_path, request):
    study, (person, *_) = project.study("marking")
    at, task = f"marking-studies/{study}", f"/task/{person.token}/"
    assert project.api.patch(at, 400, language="it") == {
        "language": ['This site has no "it". It has: en, fr, de, zh-hans, es.']
    }
    Study.objects.update(language="it")  # as an archive from another site would
    assert "Italian, which is not installed" in project.api.page(f"/{at}/")
    assert '<html lang="en"' in Api().page(task)

    assert settings.LOCALE_PATHS[0] == settings.DATA_DIR / "locale"
    po = tmp_path / "locale/it/LC_MESSAGES/django.po"
    po.parent.mkdir(parents=True)
    blank = translations.TEMPLATE.read_text()
    po.write_text(blank.replace('"Thank you"\nmsgstr ""', '"Thank you"\nmsgstr "Grazie"'))
    run("msgfmt", "-o", po.with_suffix(".mo"), po)
    settings.LOCALE_PATHS = [tmp_path / "locale", *settings.LOCALE_PATHS]
    languages.cache_clear()  # as a restart does
    request.addfinalizer(languages.cache_clear)
    assert project.api.patch(at, language="it")["language"] == "it"
    assert "Participants read it in Italian." in project.api.page(f"/{at}/")
    assert "Grazie" in Api().page(task)
