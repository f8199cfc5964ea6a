"""Scripted participants and researchers, who use only the pages."""

from playwright.sync_api import expect

# The marking page ignores "Save" this soon after a picture appears.
SETTLING_MS = 450


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def task_links(page):
    """Opens the study whose page this is."""
    press(page, "Open the study")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.locator("[data-copy]").first).to_be_visible()
    return [button.get_attribute("data-copy") for button in page.locator("[data-copy]").all()]


class Participant:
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
    """Draws at shares of the picture's sides; each call gives back where the pointer really was."""

    KEYS = {"ellipse": "o", "brush": "r"}

    @property
    def scene(self):
        return int(self.item.split()[1])

    def on_screen(self, points):
        """Works out for itself where the whole 4:3 picture lies, so it holds only without zoom."""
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
        """`score_for` takes the id of the summary on the screen. Pointing gives back None."""
        step, item = self.item.split()
        score = score_for(item) if step == "votes" else None
        for key in [str(score)] if score else ["Tab", "ArrowLeft", "Space"]:
            self.page.keyboard.press(key)
        self.page.keyboard.press("Enter")
        return score

    def answer_all(self, score_for):
        """The score given to each summary."""
        scores, onward = {}, self.page.locator("[data-go-on] button:visible")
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
