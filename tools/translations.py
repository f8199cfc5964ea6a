"""Brings the catalogues of participants' texts up to date with the code. It needs gettext.

    python -m tools.translations

Run it after changing a text, translate what it reports, and run it again to compile that.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[1]
# Among the static files, so that any site offers it to translators.
TEMPLATE = ROOT / "static" / "messages.pot"
CATALOGUES = sorted(ROOT.glob("saliency_web/locale/*/LC_MESSAGES/django.po"))
HEADER = """\
# The texts that participants read in Saliency Web. Keep placeholders and HTML tags as they are.
msgid ""
msgstr ""
"Project-Id-Version: Saliency Web\\n"
"MIME-Version: 1.0\\n"
"Content-Type: text/plain; charset=UTF-8\\n"
"Content-Transfer-Encoding: 8bit\\n"

"""


def extract() -> str:
    """Returns the template of all marked texts, as `makemessages` would find them."""
    sources = sorted([*ROOT.glob("annotation/**/*.py"), *ROOT.glob("templates/**/*.html")])
    with TemporaryDirectory() as folder:
        names = []
        for path in sources:
            text = path.read_text()
            text = templatize(text) if path.suffix == ".html" else text
            if "gettext" in text or "_(" in text:
                names.append(path.relative_to(ROOT).as_posix())
                copy = Path(folder, names[-1])
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(text)
        command = [
            "xgettext", "--language=Python", "--from-code=UTF-8", "--output=-", "--no-wrap",
            "--keyword=gettext_noop", "--keyword=gettext_lazy", "--keyword=pgettext:1c,2",
            "--add-comments=Translators", "--add-location=file",
        ]  # fmt: skip
        found = subprocess.check_output([*command, *names], cwd=folder, encoding="utf-8")
    return HEADER + found.partition("\n\n")[2]


def main() -> None:
    TEMPLATE.write_text(extract())
    failures = 0
    for po in CATALOGUES:
        merge = ["msgmerge", "--quiet", "--no-wrap", "--output-file", str(po)]
        subprocess.run([*merge, po, TEMPLATE], check=True)
        subprocess.run(["msgattrib", "--no-obsolete", "--no-wrap", "-o", po, po], check=True)
        subprocess.run(["msgfmt", "--check-format", "-o", po.with_suffix(".mo"), po], check=True)
        failures += subprocess.run(["msgcmp", po, TEMPLATE]).returncode
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
