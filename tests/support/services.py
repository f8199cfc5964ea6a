"""Real PostgreSQL, Redis and SeaweedFS, on loopback, for as long as the tests need them."""

import itertools
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.fixtures import missing
from tests.support.server import wait_for

ROOT = Path(__file__).parents[2]
LOOPBACK = "127.0.0.1"
# With the characters that an address must escape.
PASSWORD = "s3cret/for@tests#"
ESCAPED = quote(PASSWORD, safe="")
_given_ports = set()


def program(name, package, *folders):
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=path) or missing(f"{name} is not installed (from {package})")


def free_port():
    """Below those that the system hands out, so that none is taken before its server starts."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            if port not in _given_ports:
                _given_ports.add(port)
                return port


class Service:
    """Subclasses give `command`, and `answers()`, which raises until it is ready."""

    stop_signal = signal.SIGKILL
    user = None

    def __init__(self):
        self.port = free_port()
        self.address = f"{LOOPBACK}:{self.port}"
        # Not pytest's folder, which another user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="saliency-service-"))
        self.log = self.folder / "output.log"
        if self.user:
            shutil.chown(self.folder, self.user)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.folder,
                user=self.user,
                stdout=log,
                stderr=log,
            )
        wait_for(self._is_ready)

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()[-3000:]
        with suppress(Exception):
            self.answers()
            return True
        return False

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Service):
    """It sorts text as English does, like most servers and unlike SQLite."""

    stop_signal = signal.SIGINT
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self):
        debians = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        initdb = Path(program("initdb", "postgresql", *debians)).resolve()
        super().__init__()
        self.numbers = itertools.count()
        (self.folder / "password").write_text(PASSWORD)
        options = "-D data -U site -A password --pwfile password -E UTF8 --no-sync --locale C"
        english = ["--locale-provider", "icu", "--icu-locale", "en-US"]
        made = subprocess.run(
            [initdb, *options.split(), *english],
            cwd=self.folder,
            user=self.user,
            capture_output=True,
            text=True,
        )
        if made.returncode:
            shutil.rmtree(self.folder)
            missing(f"the tests need PostgreSQL 15 or newer, with ICU: {made.stderr}")
        self.command = [
            initdb.with_name("postgres"), "-D", "data", "-h", LOOPBACK, "-p", self.port, "-k", "",
            "-c", "fsync=off", "-c", "full_page_writes=off", "-c", "jit=off",
        ]  # fmt: skip

    def url(self, database):
        return f"postgresql://site:{ESCAPED}@{self.address}/{database}"

    def answers(self):
        self.execute("SELECT 1")

    def execute(self, sql):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(sql)

    def new_database(self, options=""):
        name = f"site{next(self.numbers)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)


class Redis(Service):
    def __init__(self):
        server = program("redis-server", "redis-server")
        super().__init__()
        self.url = f"redis://:{ESCAPED}@{self.address}/0"
        self.command = [
            server, "--bind", LOOPBACK, "--port", self.port, "--save", "",
            "--requirepass", PASSWORD,
        ]  # fmt: skip

    def client(self):
        import redis

        return redis.from_url(self.url)

    def answers(self):
        self.client().ping()


class Store(Service):
    """SeaweedFS, with one bucket."""

    def __init__(self):
        weed = program("weed", "conda-forge's seaweedfs", ROOT / ".venv" / "seaweedfs" / "bin")
        super().__init__()
        self.numbers = itertools.count()
        keys = [{"accessKey": "site", "secretKey": PASSWORD}]
        actions = ["Admin", "Read", "Write", "List"]
        identities = [{"name": "site", "credentials": keys, "actions": actions}]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        (self.folder / "master.toml").write_text("[master.volume_growth]\ncopy_1 = 1\n")
        parts = ("master.port", "volume.port", "filer.port")
        names = [*parts, *(f"{part}.grpc" for part in (*parts, "s3.port"))]
        self.ports = {name: free_port() for name in names}
        self.command = [
            weed, "server", "-dir=.", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}",
            "-master.telemetry=false", "-master.volumeSizeLimitMB=1000",
            "-master.electionTimeout=200ms", "-master.heartbeatInterval=50ms",
            "-volume.max=20", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
            "-s3", f"-s3.ip.bind={LOOPBACK}", f"-s3.port={self.port}", "-s3.port.iceberg=0",
            "-s3.config=s3.json", "-s3.localSocket=s3.sock",
            *(f"-{name}={port}" for name, port in self.ports.items()),
        ]  # fmt: skip

    def stop(self):
        super().stop()
        for port in self.ports.values():  # it has no option for where these go
            for path in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                path.unlink()

    def new_url(self):
        """Of an empty folder in the bucket."""
        return f"http://site:{ESCAPED}@{self.address}/files/site{next(self.numbers)}"

    def answers(self):
        import boto3

        socket.create_connection((LOOPBACK, self.port)).close()
        keys = {"aws_access_key_id": "site", "aws_secret_access_key": PASSWORD}
        client = boto3.client("s3", "us-east-1", endpoint_url=f"http://{self.address}", **keys)
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket="files")
        client.put_object(Bucket="files", Key="ready", Body=b"Writing needs a volume. " * 100)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as started:
        yield started


@pytest.fixture(scope="session")
def redis():
    with Redis() as started:
        yield started


@pytest.fixture(scope="session")
def store():
    with Store() as started:
        yield started
