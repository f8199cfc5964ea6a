"""The variables that set a site up."""

from pathlib import Path

import pytest

from pipeline.errors import InputError
from saliency_web import environment
from tests.support.server import manage

READERS = {
    "SALIENCY_PUBLIC_URL": environment.public_address,
    "DATABASE_URL": lambda: environment.database(Path("data")),
    "SALIENCY_REDIS_URL": environment.redis_url,
    "SALIENCY_STORE_URL": environment.store_options,
    "SALIENCY_SECRET_KEY": environment.secret_key,
    "SALIENCY_METHOD_SECONDS": lambda: environment.seconds("SALIENCY_METHOD_SECONDS", 1),
}


@pytest.fixture
def read(monkeypatch):
    def read(name, value):
        monkeypatch.setenv(name, value)
        return READERS[name]()

    return read


@pytest.mark.parametrize(
    ("given", "origin", "path"),
    [
        ("", "", ""),
        ("http://lab-pc:8000/", "http://lab-pc:8000", ""),
        (" HTTPS://Lab.Example.org:443/Group/site/\r\n", "https://lab.example.org", "/Group/site"),
        ("https://bücher.example", "https://xn--bcher-kva.example", ""),
        ("http://[::1]:8000", "http://[::1]:8000", ""),
    ],
)
def test_the_public_address_is_spelt_as_a_browser_spells_it(read, given, origin, path):
    address = read("SALIENCY_PUBLIC_URL", given)
    assert (address.origin, address.path) == (origin, path)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("SALIENCY_PUBLIC_URL", "lab.example.org", "does not begin with https://"),
        ("SALIENCY_PUBLIC_URL", "https://", "no valid host"),
        ("SALIENCY_PUBLIC_URL", "https://*", "no valid host"),
        ("SALIENCY_PUBLIC_URL", "https://me:hunter2@lab.example.org", "more than a host"),
        ("SALIENCY_PUBLIC_URL", "https://lab.example.org/two words", "path with more"),
        ("SALIENCY_PUBLIC_URL", "https://lab.example.org/../x", "path with more"),
        ("SALIENCY_PUBLIC_URL", "https://lab.example.org:99999", "bad port"),
        ("DATABASE_URL", "mysql://me:hunter2@db.example/site", "does not begin with postgresql"),
        ("DATABASE_URL", "postgresql://me:hunter2@db.example", "names no database"),
        ("DATABASE_URL", "postgresql://me:hunter2/x@db.example/site", "not %-escaped"),
        ("DATABASE_URL", "postgresql://me:12#hunter2@db.example/site", "not %-escaped"),
        ("SALIENCY_REDIS_URL", "queue.example:6379", "does not begin with redis://"),
        ("SALIENCY_REDIS_URL", "redis:///0", "names no host"),
        ("SALIENCY_REDIS_URL", "redis://:hunter2@queue.example/jobs", "number"),
        ("SALIENCY_STORE_URL", "s3://bucket", "does not begin with https://"),
        ("SALIENCY_STORE_URL", "https://store.example/bucket", "lacks the key"),
        ("SALIENCY_STORE_URL", "https://me:hunter2@store.example", "names no bucket"),
        ("SALIENCY_STORE_URL", "https://me:hunter2@store.example/b?regoin=x", "other than region"),
        ("SALIENCY_SECRET_KEY", "hunter2", "at least 50"),
        ("SALIENCY_METHOD_SECONDS", "nan", "above 0"),
        ("SALIENCY_METHOD_SECONDS", "10m", "above 0"),
    ],
)
def test_a_bad_value_is_refused_without_being_quoted(read, name, value, cause):
    with pytest.raises(InputError, match=f"^{name} .*{cause}") as refusal:
        read(name, value)
    assert "hunter2" not in str(refusal.value)


def test_a_stores_address_holds_all_that_it_needs(read):
    address = "https://me:a%2Fb+c@store.example:9000/bucket/our/site/?region=eu-west-1"
    assert read("SALIENCY_STORE_URL", address) == {
        "endpoint_url": "https://store.example:9000",
        "access_key": "me",
        "secret_key": "a/b+c",
        "bucket_name": "bucket",
        "location": "our/site",
        "region_name": "eu-west-1",
    }


def test_sqlite_elsewhere_is_as_durable_as_in_the_data_folder(read):
    usual, elsewhere = read("DATABASE_URL", ""), read("DATABASE_URL", "sqlite:////srv/site.db")
    assert elsewhere == usual | {"NAME": "/srv/site.db"}


def test_a_command_refuses_in_one_line_before_it_makes_anything(tmp_path):
    ended = manage(tmp_path / "data", "serve", SALIENCY_PUBLIC_URL="lab.example.org")
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
    assert ended.stderr.startswith("Error: SALIENCY_PUBLIC_URL")
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("path", "silenced"), [("", 0), ("/saliency", 2)])
def test_djangos_deployment_check_finds_nothing_at_an_https_address(tmp_path, path, silenced):
    arguments = ("check", "--deploy", "--fail-level", "DEBUG")
    ended = manage(tmp_path, *arguments, SALIENCY_PUBLIC_URL=f"https://lab.example.org{path}")
    assert ended.stdout == f"System check identified no issues ({silenced} silenced).\n", ended
