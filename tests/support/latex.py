"""Compiles LaTeX with pdflatex, and reads the result."""

import shutil
import subprocess

from pypdf import PdfReader

from tests.support.fixtures import missing


def compiled(folder, *parts, options=""):
    """The text of the PDF, which is left in the folder as paper.pdf."""
    if not shutil.which("pdflatex"):
        missing("needs pdflatex and booktabs")
    opening = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}"
    if "twocolumn" in options:  # the text block of CVPR and of IEEE's journals
        opening += r"\textwidth=6.875in \textheight=8.875in \hoffset=-0.2in \voffset=-0.6in"
    source = [opening.encode(), rb"\begin{document}", *parts, rb"\end{document}"]
    (folder / "paper.tex").write_bytes(b"\n".join(source))
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    ended = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    assert ended.returncode == 0, ended.stdout.decode(errors="replace")[-1500:]
    return "".join(page.extract_text() for page in PdfReader(folder / "paper.pdf").pages)


def smallest_letters(path, containing):
    """The printed size, in points, of the smallest text that contains these characters."""
    sizes = []

    def note(text, matrix, text_matrix, font, size):
        if containing in text:
            sizes.append(size * matrix[0] * text_matrix[0])

    for page in PdfReader(path).pages:
        page.extract_text(visitor_text=note)
    return min(sizes)
