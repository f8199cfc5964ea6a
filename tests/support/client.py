"""Uses the site as a program does: through the API, with the jobs done in this process."""

import re
import uuid

from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from annotation.jobs.worker import perform
from annotation.models import Job
from saliency_web.accounts.credentials import account, new_token
from tests.support.rooms import zipped

# The status of a successful request, by its method and a pattern for the end of its address. The
# first match counts. A test states any other status itself, such as 200 for an answer sent twice.
SUCCESSES = [
    ("get", "", 200),
    ("patch", "", 200),
    ("delete", r"\?dry_run=true", 200),
    ("delete", "", 204),
    ("post", r"/(acceptances|cancel|estimate|link|position|weights|join/[^/]+|tasks/[^/]+)/", 200),
    ("post", r"/(archives|boxes|objects|(papers|summaries)/[^/]+|resume|retry|stages)/", 202),
    ("post", r"/uploads/[^/]+/(answers|fixations|import|pairing|preview)/(accept/|table/)?", 202),
    ("post", r"/uploads/[^/]+/files/", 204),
    ("post", "", 201),
]


def success_status(method, url):
    return next(
        status for name, end, status in SUCCESSES if name == method and re.search(f"{end}$", url)
    )


def finish_jobs():
    """Does all queued jobs in this process, as a worker would."""
    while job := Job.objects.filter(state="queued").order_by("id").first():
        perform(job.pk)


class Api:
    """An API client. Each call asserts the exact status, and returns the JSON or the bytes."""

    def __init__(self, username=None):
        self.client = APIClient()
        if username:
            self.user = account(username)
            self.client.credentials(HTTP_AUTHORIZATION=f"Bearer {new_token(self.user, 'test')[1]}")
            self.client.force_login(self.user)

    def call(self, method, path, data=None, status=None, format="json"):
        url = path if path.startswith("/") else f"/api/v1/{path}/"
        encoding = {} if method == "get" else {"format": format}
        response = getattr(self.client, method)(url, data, **encoding)
        expected = status or success_status(method, url)
        assert response.status_code == expected, (url, response.status_code, response.content[:500])
        is_json = response.get("Content-Type") == "application/json"
        return response.json() if is_json else response.content

    def get(self, path, status=None, **query):
        return self.call("get", path, query, status)

    def post(self, path, status=None, **body):
        return self.call("post", path, body, status)

    def patch(self, path, status=None, **body):
        return self.call("patch", path, body, status)

    def delete(self, path, status=None):
        return self.call("delete", path, None, status)

    def page(self, url, **query):
        return " ".join(self.get(url, **query).decode().split())


class ProjectClient:
    """A new project of one researcher's, with shortcuts for importing, running and studies."""

    def __init__(self, username, folder=None):
        self.api = Api(username)
        self.id = self.api.post("projects", name=f"{username}'s project")["id"]
        self.at = f"projects/{self.id}"
        self.folder = folder
        if folder:
            assert self.import_folder(folder)["state"] == "done"

    @property
    def scenes(self):
        return {scene["name"]: scene["id"] for scene in self.api.get(f"{self.at}/scenes")}

    def upload(self, folder, purpose="scenes"):
        upload = self.api.post(f"{self.at}/uploads", name=folder.name, purpose=purpose)["id"]
        files = {"files": [SimpleUploadedFile("files.zip", zipped(folder))]}
        self.api.call("post", f"uploads/{upload}/files", files, format="multipart")
        return f"uploads/{upload}"

    def finished(self, job):
        finish_jobs()
        return self.api.get(f"jobs/{job['id']}")

    def import_folder(self, folder, **options):
        return self.finished(self.api.post(f"{self.upload(folder)}/import", **options))

    def run(self, *methods, **fields):
        runs = self.api.post(f"{self.at}/runs", methods=methods, **fields)
        finish_jobs()
        return [run["id"] for run in runs]

    def study(self, kind, **fields):
        fields = {"name": kind, "state": "open", "has_practice": False} | fields
        study = self.api.post(f"{self.at}/{kind}-studies", **fields)["id"]
        finish_jobs()
        return study, [
            ParticipantClient(found) for found in self.api.get(f"studies/{study}/participants")
        ]

    def add_people(self, study, count):
        added = self.api.post(f"studies/{study}/participants", count=count)
        return [ParticipantClient(found) for found in added]

    def board(self, **query):
        finish_jobs()
        board = self.api.get(f"{self.at}/leaderboard", **query)
        return board | {"by_name": {row["name"]: row["figures"] for row in board["rows"]}}


class ParticipantClient:
    """A participant, who answers through the API with only their link."""

    def __init__(self, participant):
        self.id = participant.get("id")
        self.token = participant["link"].split("/")[-2]
        self.at = f"tasks/{self.token}"
        self.api = Api()

    @property
    def task(self):
        return self.api.post(self.at)

    @property
    def items(self):
        return self.task["items"]

    @property
    def scenes(self):
        """The ids of the scenes that are still to do, in order."""
        return list(dict.fromkeys(int(item["picture"].split("/")[-2]) for item in self.items))

    def mark(self, scene, *regions, key=None, status=None, seconds=None, **more):
        answer = {"key": key or uuid.uuid4(), "item": scene, "regions": regions, "seconds": seconds}
        return self.api.post(f"{self.at}/markings", status, **answer, **more)

    def vote(self, stimulus, score, key=None, status=None, **more):
        answer = {"key": key or uuid.uuid4(), "item": stimulus, "score": score}
        return self.api.post(f"{self.at}/votes", status, **answer, **more)
