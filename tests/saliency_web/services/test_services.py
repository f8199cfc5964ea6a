"""Redis and the S3 store, and the refusal of a set-up that cannot work."""

import re

import pytest
from django.core.files.base import ContentFile

from annotation.jobs import queues
from pipeline.errors import InputError
from saliency_web import environment
from saliency_web.services.checks import require_services
from saliency_web.services.store import Store
from tests.support.server import manage
from tests.support.services import ESCAPED, LOOPBACK, PASSWORD, Redis, free_port


@pytest.fixture
def files_at(monkeypatch, settings):
    def connect(url):
        monkeypatch.setenv("SALIENCY_STORE_URL", url)
        settings.STORE = environment.store_options()
        backend = {"BACKEND": "saliency_web.services.store.Store", "OPTIONS": settings.STORE}
        settings.STORAGES = settings.STORAGES | {"default": backend}
        return Store(**settings.STORE)

    return connect


def test_the_store_keeps_files_as_a_disk_does(store, files_at):
    files, others = files_at(store.new_url()), files_at(store.new_url())
    large = bytes(range(256)) * 140_000  # sent in parts, and read back through a temporary file
    for content in (b"", b"second", large):
        assert files.save("ab/cd.png", ContentFile(content)) == "ab/cd.png"
        with files.open("ab/cd.png") as found:
            assert (found.size, found.read()) == (len(content), content)
    assert (files.listdir(""), files.listdir("ab")) == ((["ab"], []), ([], ["cd.png"]))
    assert not others.exists("ab/cd.png")
    files.delete("ab/cd.png")
    for ask in (files.open, files.size, files.get_modified_time):
        with pytest.raises(FileNotFoundError):
            ask("ab/cd.png")


def test_a_store_that_refuses_is_not_taken_for_an_empty_one(store, files_at):
    files = files_at(store.new_url().replace(ESCAPED, "wrong"))
    for ask in (files.open, files.exists, lambda name: files.save(name, ContentFile(b"x"))):
        with pytest.raises(ConnectionError, match="refused"):
            ask("ab/cd.png")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [(ESCAPED, "wrong", "403"), ("/files", "/flies", "no bucket flies")],
)
def test_a_wrong_key_or_bucket_is_named(store, files_at, right, wrong, cause):
    files_at(store.new_url().replace(right, wrong))
    with pytest.raises(InputError, match=f"^SALIENCY_STORE_URL: .*{cause}"):
        require_services()


def test_redis_hands_out_the_most_urgent_job_first_and_may_go_away(settings, monkeypatch, caplog):
    def drain():
        return [task.args[0] for task in iter(offer.huey.dequeue, None)]

    monkeypatch.setattr(queues, "RETRY_SECONDS", 0)
    with Redis() as redis:
        settings.REDIS_URL = redis.url
        offer = queues.delivery_task.__wrapped__("quick")
        for job, priority in enumerate([0, -1, 2, 0, 1]):
            offer(job, priority=priority)
        assert drain() == [2, 4, 0, 3, 1]
        redis.stop()
        offer(5)
        assert drain() == []
        assert caplog.text.count("Jobs wait until Redis is back") == 1
        with pytest.raises(InputError, match=r"^SALIENCY_REDIS_URL: .*refused"):
            require_services()
        redis.start()
        offer(6)
        assert drain() == [6]
        settings.REDIS_URL = redis.url.replace(ESCAPED, "wrong")
        with pytest.raises(InputError, match=r"^SALIENCY_REDIS_URL: .*password"):
            require_services()


def test_a_database_that_cannot_be_used_is_one_line(postgres, tmp_path):
    empty = postgres.new_database()
    for url, command, cause in [
        (empty.replace(ESCAPED, "wrong"), "link", "DATABASE_URL: .*password authentication"),
        (empty.replace(postgres.address, f"{LOOPBACK}:{free_port()}"), "link", "refused"),
        (postgres.new_database("ENCODING LATIN1 TEMPLATE template0"), "link", "UTF8"),
        (empty, "worker", "start the site first"),
    ]:
        ended = manage(tmp_path, command, DATABASE_URL=url)
        assert ended.returncode == 1
        assert re.fullmatch(f"Error: .*{cause}.*\n", ended.stderr), ended.stderr
        assert PASSWORD not in ended.stderr
