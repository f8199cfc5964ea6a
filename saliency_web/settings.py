"""The one settings file. docs/running.md lists the environment variables that it reads."""

from pathlib import Path
from typing import Any

from django.utils.functional import lazy

from pipeline.data_folder import site_data_folder
from saliency_web import environment
from saliency_web.environment import stored_secret_key

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel holds the templates and static files inside the package; a checkout, beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = site_data_folder()

_public = environment.public_address()
# The scheme and the host alone: reverse() adds the sub-path.
PUBLIC_URL = _public.origin
FORCE_SCRIPT_NAME = _public.path or None
IS_HTTPS = PUBLIC_URL.startswith("https:")

DEBUG = False
# Lazy, so that commands which need no site leave the data folder alone.
SECRET_KEY = environment.secret_key() or lazy(stored_secret_key, str)(DATA_DIR)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(_public.host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if IS_HTTPS:
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    # Browsers' preload lists ask for a year, so the host cannot be put on them for good.
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = not _public.path
    if _public.path:  # the host is someone else's, and so are its subdomains
        SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# A page's address may be a private link, which the requests for its pictures would repeat.
SECURE_REFERRER_POLICY = "strict-origin"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = IS_HTTPS
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = _public.path or "/"
SESSION_COOKIE_NAME = "saliency_session"
SESSION_COOKIE_AGE = 90 * 24 * 3600
CSRF_COOKIE_NAME = "saliency_csrf"
CSRF_COOKIE_HTTPONLY = True
LOGIN_URL = "sign-in"

INSTALLED_APPS = [
    "saliency_web",
    "evaluation",
    "annotation",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    "saliency_web.server.proxy.AtPublicAddress",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "saliency_web.server.middleware.ProtectiveHeaders",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "saliency_web.server.health.ExplainOutages",
    "saliency_web.server.middleware.RefuseUnstorable",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "saliency_web.server.page_queries.RefuseUnknownParameters",
    "saliency_web.server.middleware.SkipUnchangedRegions",
    "saliency_web.server.middleware.ExplainBadInput",
]
ROOT_URLCONF = "saliency_web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "annotation.core.form_fields",
                "annotation.core.template_tags",
                "annotation.scenes.template_tags",
            ],
        },
    }
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "object-src": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

DATABASES = {"default": environment.database(DATA_DIR)}
REDIS_URL = environment.redis_url()
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STORE = environment.store_options()
STORAGES: dict[str, Any] = {
    "default": {
        "BACKEND": "annotation.core.storage.DurableStorage",
        "OPTIONS": {"location": DATA_DIR / "files"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if STORE:
    STORAGES["default"] = {"BACKEND": "saliency_web.services.store.Store", "OPTIONS": STORE}
STATIC_URL = f"{_public.path}/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0
WHITENOISE_ALLOW_ALL_ORIGINS = False
METHOD_SECONDS = environment.seconds("SALIENCY_METHOD_SECONDS", default=600)

TIME_ZONE = "UTC"
# There is no LocaleMiddleware: a study sets the language of its participants' pages.
LANGUAGE_CODE = "en"
LOCALE_PATHS = [DATA_DIR / "locale", PACKAGE_DIR / "locale"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "saliency_web.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["annotation.core.validation.StorableJsonParser"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotation.core.api.explain_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Saliency Web",
    "VERSION": "1",
    "SERVERS": [{"url": PUBLIC_URL + _public.path}] if PUBLIC_URL else [],
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_NAME_OVERRIDES": {
        "GoldRole": "annotation.models.GoldScene.Role",
        "MemberRole": "annotation.models.Membership.Role",
        "StudyState": "annotation.models.Study.State",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "saliency_web.server.logs.WithoutSecrets",
            "format": "{asctime} {levelname} {message}",
            "style": "{",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # It would log a warning for every refused request.
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
