"""The languages of participants' pages: English, and each one that has a catalogue.

Only those pages activate a language. All else runs in English, so nothing translated is stored.
"""

from functools import cache
from gettext import GNUTranslations
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import translation

from annotation.models import Study

ENGLISH = "en"
# A catalogue whose Last-Translator header has this word is labelled with it.
MODEL_TRANSLATED = "model-translated"


@cache
def languages() -> dict[str, str]:
    """Returns each language's English name by its code. Like Django, it reads catalogues once."""
    found = {}
    for folder in reversed(settings.LOCALE_PATHS):
        for path in Path(folder).glob("*/LC_MESSAGES/django.mo"):
            with path.open("rb") as file:
                translator = GNUTranslations(file).info().get("last-translator", "")
            code = translation.to_language(path.parts[-3])
            note = f" ({MODEL_TRANSLATED})" if MODEL_TRANSLATED in translator.lower() else ""
            found[code] = _name(code) + note
    return {ENGLISH: "English"} | dict(sorted(found.items(), key=lambda pair: pair[1]))


def language_name(code: str) -> str:
    """Returns the language's English name, also if this site has no catalogue for it."""
    return languages().get(code) or _name(code)


def _name(code: str) -> str:
    try:
        return str(translation.get_language_info(code)["name"])
    except KeyError:
        return code


def in_language_of(study: Study | None) -> Any:
    """Returns a context manager that activates the study's language, if this site has it."""
    has_catalogue = study is not None and study.language in languages()
    return translation.override(study.language if study and has_catalogue else ENGLISH)
