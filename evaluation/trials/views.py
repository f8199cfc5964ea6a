"""The Try page, and the page of one picture's summaries."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluation.inspection.errors import CLOUD_SIDE, stride_within
from evaluation.models import Trial
from evaluation.trials import actions
from evaluation.trials.api import GONE, OptionsSerializer, file_address, with_addresses
from pipeline import extras
from pipeline.methods.registry import METHODS


def try_page(request: HttpRequest, gone: str = "") -> HttpResponse:
    context = {
        "trials": actions.trials_of(request.user),
        "lacking": extras.lacking("networks", "Summarising"),
        "gone": gone,
    }
    return render(request, "trials/new.html", context, status=404 if gone else 200)


def trial_page(request: HttpRequest, pk: int) -> HttpResponse:
    trial = actions.trials_of(request.user).filter(pk=pk).first()
    if trial is None:
        return try_page(request, GONE)
    summaries = {
        method: with_addresses(trial, method, summary)
        for method, summary in actions.summaries_of(trial).items()
    }
    others = [(m, actions.why_not(trial, m)) for m in METHODS.values() if m.name not in summaries]
    context = {
        "trial": trial,
        "scene": trial.scene,
        "summaries": summaries,
        "others": sorted(others, key=lambda other: bool(other[1])),
        "has_depth_file": actions.has_depth_file(trial),
        "options_form": OptionsSerializer(trial.options),
        "asks": trial.problem["asks"] if trial.problem else [],
        "version": actions.options_key(trial),
    }
    return render(request, "trials/trial.html", context | _viewer(trial))


def _viewer(trial: Trial) -> dict[str, object]:
    """Returns what scenes/_space.html needs, once the files have been read."""
    if not (scene := trial.scene):
        return {}
    step = stride_within((scene["height"], scene["width"]), CLOUD_SIDE)
    sizes = {"width": scene["width"], "height": scene["height"], "depthStep": step, "layerStep": 1}
    return {
        "geometry": scene["camera"] | sizes,
        "photograph": file_address(trial, "picture.png"),
        "metres": file_address(trial, "metres.bin"),
        "depth_picture": file_address(trial, "depth.png"),
    }
