"""Open studies on a real server, for the browser tests."""

from urllib.request import Request, urlopen

from tests.support.rooms import read_picture

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "device_scale_factor": 3}


class Study:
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
