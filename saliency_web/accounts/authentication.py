from django.contrib.auth.models import User
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from saliency_web.accounts.credentials import user_with_token
from saliency_web.accounts.throttle import attempt


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[User, None] | None:
        self.request = request  # each request has an authenticator of its own
        return super().authenticate(request)

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := attempt(self.request, key, user_with_token):
            return user, None
        raise AuthenticationFailed("This token is unknown or was revoked.")
