"""All that the API returns of a project's answers and scores, with names in place of ids."""

import hashlib

from annotation.models import Job, Project
from tests.support.client import finish_jobs
from tests.support.rooms import read_picture

# Addresses, and what depends on who is at work just now.
LEFT_OUT = {"id", "page", "link", "open_link", "job", "status", "picture"}
PARTS = {
    "marking": ["markings"],
    "rating": ["stimuli", "pointings", "votes", "opinions"],
    "pointer": ["viewings"],
    "gaze": ["viewings"],
}


def describe(api, project_id):
    finish_jobs()
    at, project = f"projects/{project_id}", Project.objects.get(pk=project_id)
    scenes, runs = api.get(f"{at}/scenes"), api.get(f"{at}/runs")
    studies = list(project.studies.order_by("id"))
    is_since_corrections = hasattr(project, "all_scenes")
    if is_since_corrections:
        scenes += api.get(f"{at}/scenes", is_set_aside=True)
    names = {
        "scene": {scene["id"]: scene["name"] for scene in scenes},
        "run": {run["id"]: run["label"] for run in runs},
        "study": {study.pk: study.name for study in studies},
        "participant": {p.pk: p.label for study in studies for p in study.participants.all()},
    }
    names["rating"], names["scene_ids"] = names["study"], names["scene"]
    names["truth"] = {str(pk): name for pk, name in names["study"].items()}

    def pixels(address):
        return hashlib.sha256(read_picture(api.get(address)).tobytes()).hexdigest()[:16]

    described = {"project": api.get(at), "scenes": scenes, "runs": runs, "studies": []}
    for study in studies:
        own = f"{study.kind}-studies/{study.pk}"
        parts = {part: api.get(f"{own}/{part}") for part in PARTS[study.kind]}
        parts |= {p: api.get(f"studies/{study.pk}/{p}") for p in ("participants", "monitor")}
        if is_since_corrections and study.kind == "marking":
            parts["gold_scenes"] = api.get(f"{own}/gold-scenes")
            parts["scenes"] = [scene["name"] for scene in api.get(f"studies/{study.pk}/scenes")]
        described["studies"].append(api.get(own) | parts)
        for number, marking in enumerate(parts.get("markings", ())):
            names.setdefault("marking_ids", {})[marking["id"]] = f"answer {number}"
        for shown in parts.get("stimuli", ()):
            name = f"{names['scene'][shown['scene']]} {shown['condition']} {shown['role']}"
            names.setdefault("stimulus", {})[shown["id"]] = name
            shown["pixels"] = pixels(f"stimuli/{shown['id']}/picture")
        parts.get("stimuli", []).sort(key=lambda shown: names["stimulus"][shown["id"]])
    for scene in scenes:
        scene["pixels"] = [pixels(f"scenes/{scene['id']}/{part}") for part in ("rgb", "thumbnail")]
        scene["truths"] = api.get(f"scenes/{scene['id']}/truths")
        for truth in scene["truths"]:
            truth["pixels"] = pixels(f"truths/{truth['id']}/mask")
    for run in runs:
        run["maps"] = api.get(f"runs/{run['id']}/maps")
        for found in run["maps"]:
            found["pixels"] = found["picture"] and pixels(found["picture"])
        for model in run["trained_models"]:
            if "file" in model:  # its address has an id
                model["file"] = hashlib.sha256(api.client.get(model["file"]).getvalue()).hexdigest()
        if run["method"] == "depth3d":
            stages = api.get(f"runs/{run['id']}/scenes/{scenes[0]['id']}/stages")
            run["stages"] = [[stage["caption"], pixels(stage["picture"])] for stage in stages]
    # A fixed split leaves few scenes to a board that it is on.
    whole = [run["id"] for run in runs if "split" not in run["label"]]
    sources = ["imported", *(study.pk for study in studies if study.kind == "marking")]
    described["boards"] = [
        api.get(f"{at}/leaderboard", truth=truth, runs=whole) for truth in sources
    ]
    described["boards"].append(api.get(f"{at}/leaderboard"))
    described["curves"] = [
        found | {"curves": {name: curve[::32] for name, curve in found["curves"].items()}}
        for found in api.get(f"{at}/curves", runs=whole)
    ]
    if hasattr(project, "snapshots"):
        described["snapshots"] = api.get(f"{at}/snapshots")
        for snapshot in described["snapshots"]:
            assert snapshot["name"] in api.page(snapshot["page"])
            scores = api.get(f"/api/v1/snapshots/{snapshot['id']}/scene-scores.csv")
            snapshot["scene_scores"] = hashlib.sha256(scores).hexdigest()
    return _named(described, names)


def reports(api, project_id, *names):
    """Every table, chart and paragraph, once the worker has made them."""

    def whole(name):
        while not (report := api.get(f"projects/{project_id}/reports/{name}"))["is_whole"]:
            assert Job.objects.filter(state="queued").exists()
            finish_jobs()
        return report

    return _named(list(map(whole, names)), {})


def _named(described, names, key=None):
    if isinstance(described, dict):
        return {k: _named(value, names, k) for k, value in described.items() if k not in LEFT_OUT}
    if isinstance(described, list):
        return [_named(value, names, key) for value in described]
    return names.get(key, {}).get(described, described)
