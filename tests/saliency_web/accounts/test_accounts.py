from datetime import timedelta

import pytest
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from pipeline.errors import InputError
from saliency_web.accounts.credentials import account, new_link
from saliency_web.environment import stored_secret_key
from saliency_web.management.commands import link as link_command
from saliency_web.models import ApiToken, SignInLink
from tests.support.client import Api

pytestmark = pytest.mark.django_db


def test_a_link_signs_in_once(client):
    link = new_link(account())
    assert client.post(link, follow=True).context["user"].username == "admin"
    assert (Client().get(link).status_code, Client().post(link).status_code) == (403, 403)


def test_a_mail_scanner_neither_spends_a_link_nor_gets_its_session(client):
    link, scanner = new_link(account("ada")), Client(enforce_csrf_checks=True)
    assert scanner.head(link).status_code == 200
    assert b"Sign in as ada" in scanner.get(link).content
    assert b"still unused" in scanner.post(link).content  # as another site's form would send it
    assert scanner.get("/").status_code == 302
    assert client.post(link, follow=True).context["user"].username == "ada"


def test_a_port_is_refused_where_links_lead_to_the_public_address(settings):
    settings.PUBLIC_URL = "https://lab.example.org"
    with pytest.raises(InputError, match="--port does not apply"):
        link_command.Command().handle(name="ada", port=8000)
    assert not SignInLink.objects.exists()


def test_a_link_expires(client):
    link = new_link(account())
    SignInLink.objects.update(created=timezone.now() - timedelta(days=8))
    assert b"no longer works" in client.get(link).content
    assert b"no longer works" in client.post(link).content


def test_there_is_no_password_no_debug_and_no_shared_secret(tmp_path):
    assert not account().has_usable_password()
    assert not settings.DEBUG
    assert stored_secret_key(tmp_path / "a") != stored_secret_key(tmp_path / "b")
    assert (tmp_path / "a" / "secret-key").stat().st_mode & 0o077 == 0


def test_only_the_first_account_administers():
    assert (account().is_superuser, account("colleague").is_superuser) == (True, False)
    with pytest.raises(InputError, match="cannot name an account"):
        account("two words")


def test_a_name_typed_in_wide_letters_is_one_account():
    assert account("\uff54aro") == account("\uff54aro") == account("taro")


def test_a_token_is_shown_once_and_works_until_its_owner_revokes_it(client):
    owner = Api("owner")
    made = owner.post("tokens", name="Notebook")
    bearer = {"Authorization": f"Bearer {made['secret']}"}
    assert made["secret"] not in str([owner.get("tokens"), list(ApiToken.objects.values())])
    Api("other").delete(f"tokens/{made['id']}", 404)
    assert client.get("/api/v1/projects/", headers=bearer).status_code == 200
    owner.delete(f"tokens/{made['id']}")
    assert client.get("/api/v1/projects/", headers=bearer).status_code == 401


def test_another_site_cannot_act_through_a_signed_in_browser():
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(account())
    assert browser.post("/api/v1/demo/").status_code == 403
    assert "default-src 'self'" in browser.get("/")["Content-Security-Policy"]


def test_the_openapi_schema_is_valid_and_without_gaps(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    paths = Api("owner").get("schema", format="json")
    assert b"/api/v1/projects/{id}/leaderboard/" in paths


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")


def invitation(project, role):
    return project.api.post(f"{project.at}/invitations", role=role)["link"].split("/")[-2]


def test_an_invitation_lets_one_newcomer_in_with_its_role(project):
    secret, newcomer = invitation(project, "reader"), Api()
    for taken in ("owner", "Owner", "admin", "", "\uff4fwner", "\uff41dmin"):
        newcomer.post("acceptances", 400, secret=secret, username=taken)
    newcomer.post("acceptances", secret=secret, username="newcomer")
    assert newcomer.get(project.at)["id"] == project.id
    newcomer.patch(project.at, 403, name="Mine")
    Api().post("acceptances", 400, secret=secret, username="second")


def test_an_invitation_never_demotes_and_ends_with_its_senders_role(project):
    project.api.post("acceptances", secret=invitation(project, "reader"))
    stale, colleague = invitation(project, "researcher"), Api("colleague")
    colleague.post("acceptances", secret=invitation(project, "researcher"))
    colleague.post(f"{project.at}/members", username="owner", role="reader")
    project.api.post("acceptances", 400, secret=stale)


def test_a_member_can_sign_in_on_another_browser(client):
    link = Api("owner").post("sign-in-links")["link"]
    assert client.post(link, follow=True).context["user"].username == "owner"
