"""Throttling, revoking, headers, and what logs may say."""

import logging
import secrets
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from pipeline.errors import InputError
from saliency_web.accounts.credentials import account, new_link, new_token
from saliency_web.models import FailedSignIn
from saliency_web.server.logs import WithoutSecrets
from tests.support.client import Api

pytestmark = pytest.mark.django_db
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"


def caller(peer, forwarded=""):
    return Client(REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)


def guess(client, times=20):
    return [client.get(f"/sign-in/{secrets.token_hex()}/").status_code for _ in range(times)]


def with_token(client, token):
    return client.get("/api/v1/projects/", headers={"Authorization": f"Bearer {token}"})


@pytest.mark.parametrize(
    ("guesser", "same", "another"),
    [
        (["203.0.113.1"], ["203.0.113.1", "198.51.100.9"], ["203.0.113.2"]),
        (
            ["127.0.0.1", "203.0.113.2, 203.0.113.1"],
            ["10.0.0.2", "::ffff:203.0.113.1"],
            ["127.0.0.1", "203.0.113.2"],
        ),
        (["2001:db8::1"], ["2001:db8::2"], ["2001:db8:0:1::1"]),
    ],
)
def test_a_guesser_is_stopped_for_ten_minutes_and_nobody_else_is(guesser, same, another):
    link, token = new_link(account()), new_token(account(), "Notebook")[1]
    assert guess(caller(*guesser), 21) == [403] * 20 + [429]
    stopped = caller(*same).get(link)
    assert (stopped.status_code, 590 < int(stopped["Retry-After"]) <= 600) == (429, True)
    assert with_token(caller(*same), token).status_code == 429
    assert caller(*same).get("/invitation/any/").status_code == 429
    assert with_token(caller(*another), token).status_code == 200
    FailedSignIn.objects.update(created=timezone.now() - timedelta(minutes=10))
    assert caller(*same).post(link).status_code == 302


def test_an_address_that_may_be_everyones_keeps_its_right_links():
    assert guess(caller("172.17.0.1"), 21)[-1] == 429
    assert caller("172.17.0.1").post(new_link(account())).status_code == 302


def test_a_program_with_a_revoked_token_is_no_guesser():
    statuses = {with_token(caller("203.0.113.1"), "revoked").status_code for _ in range(25)}
    assert statuses == {401}


def test_members_and_participants_work_on_beside_a_guesser(project):
    _, (person, *_) = project.study("marking")
    member = caller("203.0.113.1")
    member.force_login(project.api.user)
    guess(caller("203.0.113.1"))
    assert member.get("/api/v1/projects/").status_code == 200
    assert caller("203.0.113.1").get(person.items[0]["picture"]).status_code == 200


def test_a_lost_browser_is_signed_out_from_another():
    owner, lost = Api("owner"), Client(HTTP_USER_AGENT=FIREFOX)
    lost.post(owner.post("sign-in-links")["link"])
    (found,) = (b for b in owner.get("browsers") if b["name"] == "Firefox on Linux")
    assert lost.session.session_key not in str(found) + owner.page("/account/")
    Api("other").delete(f"browsers/{found['id']}", 404)
    assert lost.get("/").status_code == 200
    owner.delete(f"browsers/{found['id']}")
    assert (lost.get("/").status_code, owner.client.get("/").status_code) == (302, 200)


def test_a_link_that_was_not_used_can_be_revoked(client):
    owner = Api("owner")
    link = owner.post("sign-in-links")["link"]
    (unused,) = owner.get("sign-in-links")
    owner.delete(f"sign-in-links/{unused['id']}")
    assert client.get(link).status_code == 403


def test_one_command_closes_every_way_into_an_account(make_project, client, monkeypatch):
    monkeypatch.setattr("saliency_web.management.commands.revoke.prepare_site", lambda: None)
    project, colleague = make_project(()), Api("colleague")
    link = project.api.post("sign-in-links")["link"]
    invitation = project.api.post(f"{project.at}/invitations", role="reader")["link"]
    call_command("revoke", "owner")
    project.api.get("projects", 401)
    project.api.get("/", 302)
    assert (client.get(link).status_code, client.get(invitation).status_code) == (403, 404)
    assert colleague.get("projects") == []
    with pytest.raises(InputError, match="no account named"):
        call_command("revoke", "nobody")


@pytest.mark.parametrize(
    "path", ["/sign-in/", "/nowhere/", "/api/v1/projects/", "/static/logo.svg"]
)
def test_every_answer_has_the_protective_headers(client, path):
    headers = client.get(path).headers
    assert set(headers["Content-Security-Policy"].split("; ")) == {
        "default-src 'self'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
        "object-src 'none'",
    }
    assert headers["Referrer-Policy"] == "strict-origin"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Cross-Origin-Opener-Policy"] == "same-origin"
    assert headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert "Access-Control-Allow-Origin" not in headers
    assert path.startswith("/static/") or "private" in headers["Cache-Control"]


def test_a_fault_is_logged_with_its_traceback_but_without_the_secrets(project, monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError(f"Failing row contains ({', '.join(quoted)})")

    _, (person, *_) = project.study("marking")
    hidden = [
        person.token,
        project.api.client.session.session_key,
        *(new_token(project.api.user, "Any")[1] for _ in range(50)),
        new_link(project.api.user).split("/")[-2],
    ]
    quoted = [
        *hidden,
        "redis://:hunter2@queue.example/0",
        "test_a_name_of_forty_three_letters_is_kept_",
    ]
    (handler,) = (h for h in logging.root.handlers if isinstance(h.formatter, WithoutSecrets))
    monkeypatch.setattr("annotation.studies.task.views.participant_with", fail)
    answer = Client(raise_request_exception=False).get(f"/task/{person.token}/")
    logging.getLogger("waitress").error("Exception while serving /task/%s/", person.token)
    logged = "\n".join(map(handler.format, caplog.records))
    assert answer.status_code == 500
    for kept in ("Error: /task/[hidden]/", "serving /task/[hidden]/", "Traceback", quoted[-1]):
        assert kept in logged
    assert [s for s in [*hidden, "hunter2"] if s in logged + answer.content.decode()] == []


@pytest.mark.parametrize(
    "body",
    [
        '{"name": "a", "other": "\\u0000"}',
        '{"name": "a", "\\ud800": 1}',
        '{"name": "a", "other": [1e999]}',
        '{"name": "a", "other": 9223372036854775808}',
        "[" * 100_000 + "]" * 100_000,
    ],
    ids=["nul", "surrogate", "infinite", "65 bits", "deep"],
)
def test_json_that_no_database_could_hold_is_bad_input(body):
    answer = Api("owner").client.post("/api/v1/projects/", body, content_type="application/json")
    assert (answer.status_code, list(answer.json())) == (400, ["detail"])


def test_a_nul_in_an_address_or_a_cookie_is_bad_input(client):
    assert client.get("/sign-in/?next=%00").status_code == 400
    assert "NUL" in client.get("/api/v1/projects/?a=%00").json()["detail"]
    assert client.get("/sign-in/", headers={"Cookie": 'a="\\000"'}).status_code == 400
