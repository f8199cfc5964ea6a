"""Times the marking page in a real browser: python -m benchmarks.marking

Going on to the next scene is compared with loading the page again, as a plain form would.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import Page, Response, sync_playwright

from benchmarks.serving import ROOMS, serving

ANNOTATORS, SCENES, RELOADS = 4, 12, 2
# The time to the next scene as a share of a reload's, and the page's JavaScript.
MOST_SHARE, MOST_KB = 0.25, 300
# From the click until the next scene takes strokes and its frame has been drawn.
TIMED_SAVE = """() => new Promise((resolve) => {
  const work = document.querySelector("#work");
  const stop = () => resolve(performance.now() - start);
  const drawn = () => requestAnimationFrame(() => setTimeout(stop));
  const watcher = new MutationObserver(() => (watcher.disconnect(), drawn()));
  watcher.observe(work, { attributeFilter: ["data-item"] });
  const start = performance.now();
  document.querySelector("[data-do=save]").click();
})"""


def main() -> int:
    with tempfile.TemporaryDirectory() as data:
        for needed in ("rgb", "depth"):  # without scene types, so that no classifier trains
            shutil.copytree(ROOMS / needed, Path(data) / "rooms" / needed)
        with serving(Path(data), Path(data) / "rooms") as (address, token):
            times, reloads, kilobytes = measure(address, token)
    share = median(times) / median(reloads)
    print(
        f"Submit to next scene drawable: median {median(times):.0f} ms, 95th percentile "
        f"{quantiles(times, n=20)[-1]:.0f} ms, n = {len(times)}"
    )
    print(f"That is {share:.2f} of a reload's {median(reloads):.0f} ms")
    print(f"JavaScript, uncompressed: {kilobytes:.0f} kB")
    is_met = share <= MOST_SHARE and kilobytes <= MOST_KB
    print(f"{'Met' if is_met else 'MISSED'}: at most {MOST_SHARE} of a reload, and {MOST_KB} kB")
    return int(not is_met)


def measure(address: str, token: str) -> tuple[list[float], list[float], float]:
    scripts: list[Response] = []
    times: list[float] = []
    reloads: list[float] = []
    with sync_playwright() as playwright:
        bearer = {"Authorization": f"Bearer {token}"}
        api = playwright.request.new_context(
            base_url=f"{address}/api/v1/", extra_http_headers=bearer
        )
        settings = {"name": "Timing", "state": "open", "has_practice": False}
        api.post("projects/1/marking-studies/", data=settings)
        program = shutil.which(os.environ.get("SALIENCY_CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=program)
        sizes: dict[str, int] = {}
        for person in api.get("studies/1/participants/").json()[:ANNOTATORS]:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.on("response", lambda r: scripts.append(r) if r.url.endswith(".js") else None)
            page.goto(person["link"])
            page.click("#start")
            page.wait_for_selector("#work[data-item]")
            times += [mark_and_save(page) for _ in range(SCENES - 1)]
            sizes = sizes or {script.url: len(script.body()) for script in scripts}
            reloads += [reload(page) for _ in range(RELOADS)]
    return times, reloads, sum(sizes.values()) / 1000


def reload(page: Page) -> float:
    """Returns the milliseconds until the page has loaded again, before it shows any scene."""
    page.reload()
    page.wait_for_function("() => performance.getEntriesByType('navigation')[0].duration")
    return page.evaluate("performance.getEntriesByType('navigation')[0].duration")


def mark_and_save(page: Page) -> float:
    for corner in [(500, 300), (800, 320), (700, 560), (480, 500), (500, 300)]:
        page.mouse.click(*corner)
    page.wait_for_timeout(500)
    return page.evaluate(TIMED_SAVE)


if __name__ == "__main__":
    sys.exit(main())
