"""Loaded by schemathesis. Ids made up at random name nothing, so requests get real ones."""

import json
import random
import re
from pathlib import Path

import schemathesis

REAL = json.loads(Path("real.json").read_text())
choices = random.Random(0)


@schemathesis.hook
def before_call(context, case, kwargs):
    path = case.operation.path
    route = REAL[re.sub(r"\{.*?\}", "*", path)]
    values = choices.choice(route["paths"])
    case.path_parameters = dict(zip(re.findall(r"\{(.*?)\}", path), values, strict=True))
    keeps_its_own = choices.random() < 1 / 3
    for part in (case.body, case.query):
        if isinstance(part, dict) and not keeps_its_own:
            part.update({name: route["fields"][name] for name in route["fields"].keys() & part})


@schemathesis.hook
def after_call(context, case, response):
    with Path("statuses").open("a") as statuses:
        print(response.status_code, case.operation.label, file=statuses)
