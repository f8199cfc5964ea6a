"""What `--help` says. Django's own list has `flush` and `createsuperuser` before any of ours."""

GROUPS = {
    "The site": {
        "serve": "start it with its workers (the default)",
        "worker": "do its jobs, on this host or another",
        "link": "print a sign-in link",
        "token": "print a new API token",
        "revoke": "revoke all that lets an account in",
        "weights": "add or list the networks' checkpoints",
    },
    "In and out": {
        "import": "add scenes to a project",
        "import_answers": "add other tools' outlines to a marking study",
        "export": "write ground truth, outlines, votes or maps for other tools",
        "export_project": "write a project to an archive",
        "import_project": "make a project from an archive",
    },
    "Upkeep": {
        "backup": "write the whole site to one file",
        "restore": "make this site what a backup holds",
        "collect": "delete stored files that nothing needs",
    },
    "On files, without a site": {
        "predict": "run a method on a folder of scenes",
        "score": "score maps against masks or fixations",
        "consensus": "turn annotators' masks into ground truth",
        "mos": "print mean opinion scores from a table of votes",
    },
}
# A keyword, so no module can bear the name.
MODULES = {"import": "import_scenes"}


def as_typed(module: str) -> str:
    return next((typed for typed, name in MODULES.items() if name == module), module)


def overview() -> str:
    lines = ["Saliency Web's commands. COMMAND --help tells more of each."]
    for title, commands in GROUPS.items():
        lines += ["", title, *(f"  {name:16}{does}" for name, does in commands.items())]
    return "\n".join(lines)
