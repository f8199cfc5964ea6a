"""The root URL configuration: the apps' pages and API routes, and the site's own."""

from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView

from annotation import urls as annotation
from evaluation import urls as evaluation
from saliency_web.accounts import api as accounts_api
from saliency_web.accounts import views as accounts
from saliency_web.archive import api as archive
from saliency_web.demo.api import Demo
from saliency_web.server.health import health
from saliency_web.weights.views import Weights, methods_page

FEATURES = (annotation, evaluation)

api: list[URLPattern | URLResolver] = [
    *(route for feature in FEATURES for route in feature.api),
    path("projects/<int:pk>/archive/", archive.Export.as_view(), name="archive"),
    path("archives/", archive.Import.as_view(), name="archives"),
    path("demo/", Demo.as_view(), name="demo"),
    path("methods/<slug:name>/weights/", Weights.as_view(), name="weights"),
    path("tokens/", accounts_api.Tokens.as_view(), name="tokens"),
    path("tokens/<int:pk>/", accounts_api.TokenDetail.as_view(), name="token"),
    path("sign-in-links/", accounts_api.SignInLinks.as_view(), name="sign-in-links"),
    path("sign-in-links/<int:pk>/", accounts_api.SignInLinkDetail.as_view(), name="sign-in-link"),
    path("browsers/", accounts_api.Browsers.as_view(), name="browsers"),
    path("browsers/<slug:id>/", accounts_api.BrowserDetail.as_view(), name="browser"),
    path("projects/<int:pk>/invitations/", accounts_api.Invitations.as_view(), name="invitations"),
    path("invitations/<int:pk>/", accounts_api.InvitationDetail.as_view(), name="invitation"),
    path("acceptances/", accounts_api.Acceptance.as_view(), name="acceptances"),
    path("session/", accounts_api.Session.as_view(), name="session"),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
]

urlpatterns = [
    *(route for feature in FEATURES for route in feature.pages),
    path("api/v1/", include((api, "api"))),
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-in/<str:secret>/", accounts.use_link, name="use-link"),
    path("invitation/<str:secret>/", accounts.invitation, name="invitation"),
    path("account/", accounts.account, name="account"),
    path("methods/", methods_page, name="methods"),
    path("healthz", health),
]
