"""Scripted participants and researchers, who use only the pages."""

from playwright.sync_api import expect

# The marking page ignores "Save" this soon after a picture appears.
SETTLING_MS = 450


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def task_links(page):
    expect(page.locator("[data-copy]").first).to_be_visible()
    return [button.get_attribute("data-copy") for button in page.locator("[data-copy]").all()]


class Annotator:
    """Draws at shares of the picture's sides; each call gives back where the pointer really was."""

    def __init__(self, page, link):
        self.page = page
        page.goto(link)
        self.start()

    def start(self):
        self.page.locator("#start").click()
        self.scene = None
        self.wait_for_scene()

    def wait_for_scene(self):
        canvas = self.page.locator(f"#canvas[data-item]:not([data-item='{self.scene}'])")
        self.scene = int(canvas.get_attribute("data-item"))

    def on_screen(self, points):
        box = self.page.locator("#canvas").bounding_box()
        left, top, width, height = (box[key] for key in ("x", "y", "width", "height"))
        spots = [(round(left + x * width), round(top + y * height)) for x, y in points]
        return spots, [((x - left) / width, (y - top) / height) for x, y in spots]

    def draw(self, tool, points, close=True):
        self.page.keyboard.press(tool[0])
        spots, shares = self.on_screen(points)
        mouse = self.page.mouse
        if tool == "polygon":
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


class Viewer:
    def __init__(self, page, link):
        self.page = page
        page.goto(link)
        page.locator("#start").click()
        self.stimulus = None

    def rate(self, score_for):
        """`score_for` takes the id of the summary on the screen."""
        shown = self.page.locator(f"#summary img:not([src*='{self.stimulus}'])")
        self.stimulus = shown.get_attribute("src").split("/")[-2]
        score = score_for(self.stimulus)
        self.page.keyboard.press(str(score))
        self.page.keyboard.press("Enter")
        return score
