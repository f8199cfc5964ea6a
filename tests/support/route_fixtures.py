"""A project with one object of every kind, and so a real address for every route."""

import re
import shutil
import uuid

from django.core.files import File
from django.urls import URLResolver, get_resolver

from annotation.jobs.progress import Progress
from annotation.models import Job, MarkingStudy
from evaluation.models import SaliencyMap, Snapshot, TrainedModel
from evaluation.runs.files import store_model
from evaluation.trials.actions import read_files, start_trial
from pipeline.methods.model import Model
from saliency_web.accounts.credentials import account
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, box
from tests.support.viewers import HEADER, gaze_study, pointer_study, send_fixations


def routes(resolver=None, prefix="/"):
    """Each route, with * for a parameter, and the methods that its view has."""
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from routes(entry, route)
        else:
            view = getattr(entry.callback, "cls", None)
            names = ("get", "post", "put", "patch", "delete")
            methods = [name.upper() for name in names if _has(view, name)]
            yield starred(route), methods or ["GET"]


def _has(view, method):
    return hasattr(view, method) and method in view.http_method_names


def starred(route):
    return re.sub(r"<.*?>|\{.*?\}", "*", route)


class RouteFixtures:
    """Fills in routes: a * becomes `ids[the word before it]`.

    `exceptions` holds other ids for the routes that start with its keys.
    """

    def __init__(self, project, tmp_path):
        self.project, api = project, project.api
        account("colleague")
        scene, (run,) = project.scenes[NAMES[0]], project.run("depth3d")
        marking, (marker, *_) = project.study("marking", annotators=1, min_votes=1)
        rating, (rater,) = project.study("rating", run_ids=[run], viewers=1)
        marker.mark(scene, box(1, 1, 50, 50))
        for item in rater.items:
            if item["step"] == "votes":
                rater.vote(item["id"], 4)
        rater.api.post(f"{rater.at}/pointings", key=uuid.uuid4(), item=scene, points=[[5, 5]])
        # Links lead into studies of their own, which no request about the ones above disturbs.
        tasks, (annotator, *_) = project.study("marking", shows_depth=True)
        pointer, gaze = pointer_study(project)[0], gaze_study(project)
        _, (looker,) = project.study("pointer", viewers=1)
        fixations, _ = send_fixations(project, {"eyes.csv": [HEADER, f"p1,{NAMES[0]},5,6,0,200"]})
        _, (viewer,) = project.study("rating", run_ids=[run], viewers=1)
        summary = next(item["id"] for item in viewer.items if item["step"] == "votes")
        crowd = api.post(f"{project.at}/marking-studies", name="Crowd", state="open", open_places=5)
        (gold,) = api.post(f"marking-studies/{crowd['id']}/gold-scenes", role="hidden", sample=1)
        api.post(f"runs/{run}/scenes/{scene}/stages")
        maps = shutil.copytree(project.folder / "gt", tmp_path / "maps")
        upload, accepted = project.upload(maps, "maps"), project.upload(maps, "maps")
        for paired in (upload, accepted):
            api.post(f"{paired}/pairing")
        scenes = project.upload(project.folder)
        api.post(f"{scenes}/preview")
        finish_jobs()
        snapshot = api.post(f"{project.at}/snapshots", name="Submitted", may_lack=True)["id"]
        api.patch(f"snapshots/{snapshot}", is_public=True)
        invitation = api.post(f"{project.at}/invitations", role="reader")
        link = api.post("sign-in-links")["link"]
        # Last, so that no job loads its network.
        MarkingStudy.objects.filter(pk=tasks).update(allows_selection=True)
        with (project.folder / "rgb" / f"{NAMES[0]}.png").open("rb") as picture:
            trial = start_trial(api.user, File(picture, "room.png"))
        trial.project.jobs.all().delete()
        read_files(Progress(), trial)
        self.participant = annotator
        self.ids = {
            "projects": project.id,
            "members": api.post(f"{project.at}/members", username="colleague", role="reader")["id"],
            "jobs": Job.objects.get(kind="import").pk,
            "uploads": upload.split("/")[1],
            "scenes": scene,
            "truths": api.get(f"scenes/{scene}/truths")[-1]["id"],
            "studies": marking,
            "marking-studies": marking,
            "rating-studies": rating,
            "pointer-studies": pointer,
            "gaze-studies": gaze,
            "gold-scenes": gold["id"],
            "stimuli": summary,
            "summaries": summary,
            "participants": marker.id,
            "markings": api.get(f"marking-studies/{marking}/markings")[0]["id"],
            "votes": api.get(f"rating-studies/{rating}/votes")[0]["id"],
            "pointings": api.get(f"rating-studies/{rating}/pointings")[0]["id"],
            "viewings": api.get(f"gaze-studies/{gaze}/viewings")[0]["id"],
            "runs": run,
            "trained-models": TrainedModel.objects.create(
                run_id=run, file=store_model(Model({})), card=[], fingerprints=[], groups=[]
            ).pk,
            "maps": SaliencyMap.objects.first().pk,
            "stages": 0,
            "trials": trial.pk,
            "papers": "meena-table-7",
            "methods": "mirv",
            "reports": "ranking",
            "snapshots": snapshot,
            "public": Snapshot.objects.get(pk=snapshot).public_token,
            "*.*": ("ranking", "csv"),
            "tokens": api.post("tokens", name="Spare")["id"],
            "browsers": api.get("browsers")[0]["id"],
            "sign-in-links": api.get("sign-in-links")[0]["id"],
            "invitations": invitation["id"],
            "sign-in": link.split("/")[-2],
            "invitation": invitation["link"].split("/")[-2],
            "join": crowd["open_link"].split("/")[-2],
            "task": annotator.token,
            "tasks": annotator.token,
        }
        self.exceptions = {
            "/api/v1/trials/": {"summaries": "ft", "*.*": ("picture", "png")},
            "/api/v1/uploads/*/preview/": {"uploads": scenes.split("/")[1]},
            "/api/v1/uploads/*/fixations/": {"uploads": fixations.split("/")[1]},
            "/api/v1/tasks/*/practice/": {"tasks": looker.token},
            "/api/v1/tasks/*/scenes/*/blurred/": {"tasks": looker.token},
            "/api/v1/tasks/*/showings/": {"tasks": looker.token},
            "/api/v1/tasks/*/viewings/": {"tasks": looker.token},
            # Accepting takes an upload away, and reading one keeps it busy.
            "/api/v1/uploads/*/accept/": {"uploads": accepted.split("/")[1]},
            "/api/v1/uploads/*/answers/": {
                "uploads": project.upload(maps, "answers").split("/")[1]
            },
            "/api/v1/uploads/*/files/": {"uploads": project.upload(maps).split("/")[1]},
            "/api/v1/uploads/*/import/": {"uploads": project.upload(maps).split("/")[1]},
            "/uploads/*/": {"uploads": scenes.split("/")[1]},
            "/api/v1/tasks/*/summaries/*/": {"tasks": viewer.token},
            "/api/v1/tasks/*/votes/": {"tasks": viewer.token},
            "/api/v1/tasks/*/pointings/": {"tasks": viewer.token},
        }

    def values(self, route, **instead):
        ids = self.ids | instead
        for beginning, theirs in self.exceptions.items():
            ids |= theirs if route.startswith(beginning) else {}
        parts = route.split("/")
        named = zip(parts[1:], parts, strict=False)
        values = [
            ids[before] if part == "*" else ids[part] for part, before in named if "*" in part
        ]
        return [one for value in values for one in (value if type(value) is tuple else [value])]

    def address(self, route, values=None):
        return route.replace("*", "{}").format(*(values or self.values(route)))
