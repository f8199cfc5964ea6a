"""The real site in a process of its own, with its workers, database and data folder."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import Request, urlopen

MANAGE = Path(__file__).parents[2] / "manage.py"


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return found


def manage(data, *arguments, **environment):
    return subprocess.run(
        [sys.executable, MANAGE, *map(str, arguments)],
        env=_environment(data) | environment,
        capture_output=True,
        text=True,
    )


def _environment(data):
    ours = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    return ours | {"SALIENCY_DATA_DIR": str(data)}


class Server:
    def __init__(self, data, port=0):
        self.data = data
        self.log = data.with_suffix(".log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, MANAGE, "serve", "--port", str(port)],
                env=_environment(data),
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self.link = wait_for(self._printed_link)[0]
        self.url = self.link.split("/sign-in/")[0]
        self.port = int(self.url.rsplit(":")[-1])
        self.token = manage(data, "token").stdout.strip()

    def _printed_link(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.findall(r"http://\S+", self.log.read_text())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def new_link(self):
        return manage(self.data, "link", "--port", self.port).stdout.strip()

    def api(self, path, body=None, method=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        with urlopen(
            Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        ) as response:
            return json.loads(response.read() or "null")

    def add_project(self, folder, name):
        ended = manage(self.data, "import", folder, "--project", name)
        assert ended.returncode == 0, ended.stderr
        return next(found["id"] for found in self.api("projects/") if found["name"] == name)

    def wait_for_jobs(self, project):
        def is_idle():
            jobs = self.api(f"projects/{project}/jobs/")
            assert not [job for job in jobs if job["state"] == "failed"]
            return all(job["state"] == "done" for job in jobs)

        wait_for(is_idle, 600)
