"""A German study in a French browser, on the smallest phone."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import Annotator, Study, faults_of, press
from tests.support.rooms import NAMES, write_rooms


@pytest.mark.slow
def test_the_scripts_speak_the_studys_language_also_offline(server, new_page, tmp_path):
    project = server.add_project(write_rooms(tmp_path, NAMES[:1]), "Room")
    study = Study(server, project, language="de", open_places=1)
    page = new_page(locale="fr-FR", viewport={"width": 320, "height": 500})
    page.goto(study.open_link)
    page.context.set_offline(True)
    press(page, "Teilnehmen")
    expect(page.get_by_role("alert")).to_contain_text("Die Website ist gerade nicht erreichbar.")
    page.context.set_offline(False)
    press(page, "Teilnehmen")
    page.wait_for_url("**/task/**")

    person = Annotator(page, page.url)
    page.context.set_offline(True)
    person.draw("box", [(0.2, 0.2), (0.8, 0.8)])
    expect(page.locator("#hint")).to_contain_text("1 von 4 Bereichen. Von einer Ecke")
    for name in ("Bereich 1 entfernen", "Speichern und weiter"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=0.99)
    assert faults_of(page) == []
    person.save("Speichern und weiter")
    expect(page.locator("#saving")).to_have_text("Offline: 1 zu senden")
    page.context.set_offline(False)
    person.sees("Vielen Dank")
    expect(page.locator("#saving")).to_have_text("Gespeichert")
    assert len(study.regions) == 1
