"""For the browser tests: scripted participants, studies on a real server, and accessibility."""

from pathlib import Path
from urllib.request import Request, urlopen

from playwright.sync_api import expect

from tests.support.rooms import read_picture

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "device_scale_factor": 3}
# The marking page ignores "Save" this soon after a picture appears.
SETTLING_MS = 450


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def task_links(page):
    """Opens the study from its page, and returns the participants' links."""
    press(page, "Open the study")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.locator("[data-copy]").first).to_be_visible()
    return [button.get_attribute("data-copy") for button in page.locator("[data-copy]").all()]


class Participant:
    """A person who opens their link in a browser and starts the task."""

    def __init__(self, page, link):
        self.page = page
        page.goto(link)
        self.start()

    def start(self):
        self.page.locator("#start").click()
        self.item = None
        self.wait_for_item()

    def wait_for_item(self):
        work = self.page.locator(f"#work[data-item]:not([data-item='{self.item}']):visible")
        self.item = work.get_attribute("data-item")

    def sees(self, heading):
        expect(self.page.get_by_role("heading", name=heading)).to_be_visible()

    def is_saved(self):
        expect(self.page.locator("#saving")).to_have_text("Saved")


class Annotator(Participant):
    """Draws at fractions of the picture's sides, and returns where the pointer really was."""

    KEYS = {"ellipse": "o", "brush": "r"}

    @property
    def scene(self):
        return int(self.item.split()[1])

    def on_screen(self, points):
        """Returns the points in screen pixels and as fractions, for a 4:3 picture without zoom."""
        frame = self.page.locator("#frame").evaluate(
            "f => ({...f.getBoundingClientRect().toJSON(), w: f.clientWidth, h: f.clientHeight})"
        )
        width = min(frame["w"], frame["h"] * 4 / 3)
        height = width * 3 / 4
        left, top = frame["x"] + (frame["w"] - width) / 2, frame["y"] + (frame["h"] - height) / 2
        spots = [(round(left + x * width), round(top + y * height)) for x, y in points]
        return spots, [((x - left) / width, (y - top) / height) for x, y in spots]

    def draw(self, tool, points, close=True):
        self.page.keyboard.press(self.KEYS.get(tool, tool[0]))
        spots, shares = self.on_screen(points)
        mouse = self.page.mouse
        if tool in ("polygon", "select"):
            for spot in spots + spots[:close]:
                mouse.click(*spot)
        else:
            mouse.move(*spots[0])
            mouse.down()
            for spot in spots[1:]:
                mouse.move(*spot)
            mouse.up()
        return shares

    def save(self, button="Save and go on", settled=False):
        if not settled:
            self.page.wait_for_timeout(SETTLING_MS)
        press(self.page, button)


class Viewer(Participant):
    """Uses only the keyboard."""

    def answer(self, score_for):
        """Votes `score_for(the summary's id)` and returns it. A pointing step returns None."""
        step, item = self.item.split()
        score = score_for(item) if step == "votes" else None
        for key in [str(score)] if score else ["Tab", "ArrowLeft", "Space"]:
            self.page.keyboard.press(key)
        self.page.keyboard.press("Enter")
        return score

    def answer_all(self, score_for):
        """Answers to the end of the task, and returns the score given to each summary."""
        scores, onward = {}, self.page.locator("[data-go-on] button.primary:visible")
        end = self.page.locator("[data-screen=finished]:visible")
        while True:
            if score := self.answer(score_for):
                scores[self.item.split()[1]] = score
            fresh = self.page.locator(f"#work:not([data-item='{self.item}']):visible")
            fresh.or_(onward).or_(end).wait_for()
            if end.count():
                return scores
            if onward.count():
                onward.press("Enter")
            self.wait_for_item()


class Study:
    """An open study on a real server."""

    def __init__(self, server, project, kind="marking", **settings):
        self.server, self.kind = server, kind
        settings = {"name": kind, "state": "open", "has_practice": False} | settings
        made = server.api(f"projects/{project}/{kind}-studies/", settings)
        self.id, self.open_link = made["id"], made["open_link"]
        server.wait_for_jobs(project)

    @property
    def people(self):
        return self.server.api(f"studies/{self.id}/participants/")

    @property
    def link(self):
        return self.people[0]["link"]

    def answers(self, what):
        return self.server.api(f"{self.kind}-studies/{self.id}/{what}/")

    def change(self, **settings):
        self.server.api(f"{self.kind}-studies/{self.id}/", settings, "PATCH")

    @property
    def regions(self):
        return [found["regions"] for found in self.answers("markings")]

    @property
    def masks(self):
        bearer = {"Authorization": f"Bearer {self.server.token}"}
        urls = [
            f"{self.server.url}/api/v1/markings/{m['id']}/mask/" for m in self.answers("markings")
        ]
        return [read_picture(urlopen(Request(url, headers=bearer)).read()) > 0 for url in urls]


def faults_of(page):
    """Returns every accessibility violation that axe-core finds, and any sideways overflow."""
    page.evaluate(AXE.read_text())
    broken = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    found = [(rule["id"], rule["nodes"][0]["html"][:120]) for rule in broken]
    is_too_wide = page.evaluate(
        "[document.documentElement, document.querySelector('main')]"
        ".some(part => part.scrollWidth > innerWidth)"
    )
    if is_too_wide:
        found.append("wider than the screen")
    return found
