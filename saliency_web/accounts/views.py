"""The pages for signing in, accepting an invitation and managing one's account."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from saliency_web.accounts import browsers, credentials
from saliency_web.accounts.api import AcceptanceSerializer, TokenSerializer
from saliency_web.accounts.authentication import attempt
from saliency_web.accounts.invitations import invitation_with


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("projects")
    return render(request, "accounts/sign_in.html")


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Signs in with a link. Only a POST uses it up, since mail and chat programs fetch links."""
    link = attempt(request, secret, credentials.link_with)
    if link and request.method != "POST":
        return render(request, "accounts/use_link.html", {"owner": link.user})
    if link and credentials.consume_link(link):
        browsers.sign_in(request, link.user)
    elif not request.user.is_authenticated:
        return render(request, "accounts/sign_in.html", {"is_spent": True}, status=403)
    return redirect("projects")


def account(request: HttpRequest) -> HttpResponse:
    """The Account page, with the user's tokens, unused links and signed-in browsers."""
    context = {
        "token_form": TokenSerializer(),
        "tokens": credentials.tokens_of(request.user),
        "links": credentials.unused_links_of(request.user),
        "browsers": browsers.browsers_of(request.user),
    }
    return render(request, "accounts/account.html", context)


@login_not_required
@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    """The page on which an invitation is accepted."""
    found = attempt(request, secret, invitation_with)
    context = {"invitation": found, "secret": secret, "form": AcceptanceSerializer()}
    return render(request, "accounts/invitation.html", context, status=200 if found else 404)
