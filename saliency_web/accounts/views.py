from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from saliency_web.accounts import browsers, credentials
from saliency_web.accounts.invitations import invitation_with
from saliency_web.accounts.throttle import attempt


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("projects")
    return render(request, "accounts/sign_in.html")


@login_not_required
@never_cache
@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := attempt(request, secret, credentials.use_link):
        browsers.sign_in(request, user)
    elif not request.user.is_authenticated:
        return render(request, "accounts/sign_in.html", {"is_spent": True}, status=403)
    return redirect("projects")


def account(request: HttpRequest) -> HttpResponse:
    context = {
        "tokens": credentials.tokens_of(request.user),
        "links": credentials.unused_links_of(request.user),
        "browsers": browsers.browsers_of(request.user),
    }
    return render(request, "accounts/account.html", context)


@login_not_required
@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = attempt(request, secret, invitation_with)
    context = {"invitation": found, "secret": secret}
    return render(request, "accounts/invitation.html", context, status=200 if found else 404)
