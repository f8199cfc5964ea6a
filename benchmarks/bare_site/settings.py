from saliency_web.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.bare_site.urls"
