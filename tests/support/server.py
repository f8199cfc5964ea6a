"""The real site in a process of its own, with its workers, database and data folder."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

MANAGE = Path(__file__).parents[2] / "manage.py"


def wait_for(condition, seconds=180):
    """Calls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        asked = time.monotonic()
        if found := condition():
            return found
        now = time.monotonic()
        assert now < deadline, "gave up waiting"
        # A costly question is asked less often, or it would take a core from the awaited work.
        time.sleep(min(max(0.1, 3 * (now - asked)), 1))


def manage(data, *arguments, within=(), **environment):
    """Runs one of our commands on a data folder, to its end."""
    return subprocess.run(
        [*within, sys.executable, MANAGE, *map(str, arguments)],
        env=_environment(data) | environment,
        capture_output=True,
        text=True,
    )


def _environment(data):
    ours = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    return ours | {"SALIENCY_DATA_DIR": str(data)}


def children_of(pid):
    """Needs Linux's /proc."""
    found = []
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # the thread has just ended
            found += map(int, task.read_text().split())
    return sorted(found)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


class Process:
    """A command of ours that goes on until it is stopped. `environment` adds to the test's, and
    `within` is a command that launches it.
    """

    def __init__(self, data, *arguments, within=(), **environment):
        self.within = within
        self.data, self.arguments, self.environment = data, arguments, environment
        self.log = data.with_suffix(".log")
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.logged_before = log.tell()
            self.process = subprocess.Popen(
                [*self.within, sys.executable, MANAGE, *map(str, self.arguments)],
                env=_environment(self.data) | self.environment,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def kill(self):
        """SIGKILL to it and all that it started, as when its machine goes down."""
        family = [self.process.pid]
        for pid in family:
            family += children_of(pid)
        for pid in family:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()

    def worker(self, queue):
        """The process id of its worker for that queue, once there is one."""

        def find():
            for pid in children_of(self.process.pid):
                with suppress(OSError):
                    if f"\0{queue}\0" in Path(f"/proc/{pid}/cmdline").read_text():
                        return pid
            return None

        return wait_for(find)


@cache
def _migrated_site():
    """Returns a temporary data folder with a migrated database, and the token of its admin."""
    folder = tempfile.TemporaryDirectory(prefix="saliency-migrated-")
    ended = manage(folder.name, "token")
    assert ended.returncode == 0, ended.stderr
    return folder, ended.stdout.strip()


def copy_migrated_site(data):
    """Makes an empty site without the cost of migrating it. Returns its admin's API token."""
    folder, token = _migrated_site()
    shutil.copytree(folder.name, data, ignore=shutil.ignore_patterns("secret-key"))
    return token


class Server(Process):
    """The `serve` command. If `data` does not exist yet, a migrated site is copied there.

    To test a first start, make `data` an empty folder.
    """

    def __init__(self, data, port=0, options=(), **environment):
        is_copied = not data.exists() and "DATABASE_URL" not in environment
        token = copy_migrated_site(data) if is_copied else None
        super().__init__(data, "serve", *options, "--port", port, **environment)
        self.token = token or self.manage("token").stdout.strip()

    def start(self):
        """Also after `stop` or `kill`, on the same port."""
        super().start()
        self.link = wait_for(self._printed_link)[0]
        self.url = self.link.split("/sign-in/")[0]
        self.port = self.arguments[-1] or urlsplit(self.url).port
        self.arguments = (*self.arguments[:-1], self.port)

    def _printed_link(self):
        printed = self.log.read_bytes()[self.logged_before :].decode()
        assert self.process.poll() is None, printed
        return re.findall(r"https?://\S+/sign-in/\S+", printed)

    def manage(self, *arguments):
        return manage(self.data, *arguments, within=self.within, **self.environment)

    def new_link(self):
        """Returns a one-time sign-in link for the admin."""
        return self.api("sign-in-links/", {})["link"]

    def api(self, path, body=None, method=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        with urlopen(
            Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        ) as response:
            return json.loads(response.read() or "null")

    def send_zip(self, upload, content):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": MULTIPART_CONTENT}
        body = encode_multipart(BOUNDARY, {"files": SimpleUploadedFile("files.zip", content)})
        urlopen(Request(f"{self.url}/api/v1/uploads/{upload}/files/", body, headers)).close()

    def add_project(self, folder, name):
        ended = self.manage("import", folder, "--project", name)
        assert ended.returncode == 0, ended.stderr
        return next(found["id"] for found in self.api("projects/") if found["name"] == name)

    def wait_for_jobs(self, project):
        def is_idle():
            jobs = self.api(f"projects/{project}/jobs/")
            assert not [job for job in jobs if job["state"] == "failed"]
            return all(job["state"] == "done" for job in jobs)

        wait_for(is_idle, 600)
