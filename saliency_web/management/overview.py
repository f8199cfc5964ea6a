"""The list of commands that `--help` prints, in place of Django's, which buries ours."""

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
    "Maintenance": {
        "backup": "write the whole site to one file",
        "restore": "make this site what a backup holds",
        "collect": "delete stored files that nothing needs",
    },
    "On files, without a site": {
        "predict": "run a method on a folder of scenes",
        "train": "train a method on a folder of scenes with masks",
        "summarise": "summarise pictures, and name their objects and scene types",
        "score": "score maps against masks or fixations",
        "consensus": "turn annotators' masks into ground truth",
        "mos": "print mean opinion scores from a table of votes",
    },
}
FILE_COMMANDS = GROUPS["On files, without a site"]
# `import` is a Python keyword, so its module has another name. `summarize` is an alias.
MODULES = {"import": "import_scenes", "summarize": "summarise"}


def as_typed(module: str) -> str:
    """Returns the name that users type for the command in `module`."""
    return "import" if module == MODULES["import"] else module


def overview() -> str:
    lines = ["Saliency Web's commands. COMMAND --help tells more of each."]
    for title, commands in GROUPS.items():
        lines += ["", title, *(f"  {name:16}{does}" for name, does in commands.items())]
    return "\n".join(lines)
