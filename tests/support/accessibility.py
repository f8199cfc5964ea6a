from pathlib import Path

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def faults_of(page):
    """Every finding of axe-core, however slight, and whether the page is too wide."""
    page.evaluate(AXE.read_text())
    broken = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    found = [(rule["id"], rule["nodes"][0]["html"][:120]) for rule in broken]
    is_too_wide = page.evaluate(
        "[document.documentElement, document.querySelector('main')]"
        ".some(part => part.scrollWidth > innerWidth)"
    )
    return found + ["wider than the screen"] * is_too_wide
