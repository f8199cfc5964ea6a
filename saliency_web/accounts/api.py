"""The API for your own tokens, sign-in links and browsers, and for invitations to a project."""

from typing import Any

from django.conf import settings
from django.contrib.auth import logout
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import ApiView, OwnedView
from annotation.core.form_fields import labelled
from saliency_web.accounts import browsers, invitations
from saliency_web.accounts.authentication import attempt
from saliency_web.accounts.credentials import new_link, new_token, tokens_of, unused_links_of
from saliency_web.models import ApiToken, Invitation, SignInLink


class TokenSerializer(serializers.ModelSerializer):
    secret = serializers.CharField(read_only=True, help_text="Given only when the token is made.")

    class Meta:
        model = ApiToken
        fields = ["id", "name", "created", "secret"]
        extra_kwargs = {"name": labelled("What will use it")}

    def create(self, validated_data: dict[str, Any]) -> Any:
        token, secret = new_token(self.context["request"].user, validated_data["name"])
        return vars(token) | {"secret": secret}


class OwnTokens(ApiView):
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[ApiToken]:
        return tokens_of(self.request.user)


class Tokens(OwnTokens, generics.ListCreateAPIView):
    """Lists and creates your API tokens. Send one as `Authorization: Bearer SECRET`."""


class TokenDetail(OwnTokens, generics.DestroyAPIView):
    """Revokes the token."""


class Session(ApiView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Signs this browser out."""
        logout(request._request)
        return Response(status=204)


class BrowserSerializer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    signed_in = serializers.DateTimeField()


class Browsers(ApiView):
    @extend_schema(responses=BrowserSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the browsers on which you are signed in."""
        return Response(BrowserSerializer(browsers.browsers_of(request.user), many=True).data)


class BrowserDetail(ApiView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Signs that browser out."""
        for browser in browsers.browsers_of(request.user):
            if browser.id == id:
                browser.session.delete()
                return Response(status=204)
        raise Http404("Not found.")


class UnusedLinkSerializer(serializers.ModelSerializer):
    class Meta:
        model = SignInLink
        fields = ["id", "created"]


class OwnLinks(ApiView):
    serializer_class = UnusedLinkSerializer

    def get_queryset(self) -> QuerySet[SignInLink]:
        return unused_links_of(self.request.user)


class LinkSerializer(serializers.Serializer):
    link = serializers.CharField()


class SignInLinks(OwnLinks, generics.ListAPIView):
    """Lists your sign-in links that are unused and have not expired."""

    @extend_schema(request=None, responses={201: LinkSerializer})
    def post(self, request: Request) -> Response:
        """Creates a one-time link that signs you in on another browser."""
        user: Any = request.user
        return Response({"link": new_link(user, request.build_absolute_uri("/")[:-1])}, status=201)


class SignInLinkDetail(OwnLinks, generics.DestroyAPIView):
    """Revokes the link."""


class InvitationSerializer(serializers.ModelSerializer):
    link = serializers.CharField(read_only=True, help_text="Given only when it is made.")

    class Meta:
        model = Invitation
        fields = ["id", "role", "created", "link"]


class Invitations(OwnedView, generics.ListCreateAPIView):
    """Lists and creates a project's invitations. Each admits one person, within a week."""

    serializer_class = InvitationSerializer
    related = "invitations"

    def perform_create(self, serializer: Any) -> None:
        role = serializer.validated_data["role"]
        invitation, secret = invitations.invite(self.request.user, self.subject, role)
        link = settings.PUBLIC_URL + reverse("invitation", args=[secret])
        serializer.instance = vars(invitation) | {"link": self.request.build_absolute_uri(link)}


class InvitationDetail(OwnedView, generics.DestroyAPIView):
    """Withdraws the invitation."""

    model = Invitation
    serializer_class = InvitationSerializer


class AcceptanceSerializer(serializers.Serializer):
    secret = serializers.CharField(write_only=True, help_text="The end of the invitation's link.")
    username = serializers.CharField(
        write_only=True,
        default="",
        max_length=150,
        label="Choose a name for your account",
        help_text="If not signed in.",
    )
    page = serializers.CharField(read_only=True)


class Acceptance(ApiView):
    permission_classes = []

    @extend_schema(request=AcceptanceSerializer, responses=AcceptanceSerializer)
    def post(self, request: Request) -> Response:
        """Accepts an invitation. A visitor gets a new account, and is signed in."""
        is_newcomer = not request.user.is_authenticated
        if is_newcomer:  # or another site could sign a visitor into an account of its choosing
            SessionAuthentication().enforce_csrf(request)
        validated = self.validated(AcceptanceSerializer)
        attempt(request, validated["secret"], invitations.invitation_with)
        user, project = invitations.accept(user=request.user, **validated)
        if is_newcomer:
            browsers.sign_in(request._request, user)
        return Response({"page": project.get_absolute_url()})
