from typing import Any

from django.contrib.auth import logout
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from saliency_web.accounts.credentials import new_token, tokens_of
from saliency_web.models import ApiToken


class TokenSerializer(serializers.ModelSerializer):
    secret = serializers.CharField(read_only=True, help_text="Given only when the token is made.")

    class Meta:
        model = ApiToken
        fields = ["id", "name", "created", "secret"]

    def create(self, validated_data: dict[str, Any]) -> Any:
        token, secret = new_token(self.context["request"].user, validated_data["name"])
        return vars(token) | {"secret": secret}


class OwnTokens(generics.GenericAPIView):
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[ApiToken]:
        return tokens_of(self.request.user)


class Tokens(OwnTokens, generics.ListCreateAPIView):
    """Your API tokens. Send one as `Authorization: Bearer SECRET`."""


class TokenDetail(OwnTokens, generics.DestroyAPIView):
    """Revokes the token."""


class Session(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Signs this browser out."""
        logout(request._request)
        return Response(status=204)
