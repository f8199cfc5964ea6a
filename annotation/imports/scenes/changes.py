"""What importing a scene again changes, and which edits made on the site it keeps."""

from dataclasses import dataclass
from typing import Any

from pipeline.formats.datasets import full_name
from pipeline.formats.spellings import TEXT_DETAILS, Spellings, spelling_key

UNITS = ("depth_settings", "depth_unit_assumed", "median_depth_m")
NAMES = {
    "group": "group", "scene_type": "scene type", "split": "split", "depth_settings": "depth units",
    "intrinsics": "camera",
}  # fmt: skip
FILES = {"rgb": "picture", "depth": "depth", "labels": "labels", "mask": "mask"}


@dataclass(frozen=True)
class Change:
    """A part of a scene whose `old` value in the project differs from the `new` one in the files.

    `is_edit` says that a user set the old value, and `is_kept` that the import keeps it.
    """

    scene: str
    part: str
    old: str
    new: str
    is_edit: bool = False
    is_kept: bool = False

    @property
    def keeps_units(self) -> bool:
        return self.is_kept and self.part == NAMES["depth_settings"]

    def __str__(self) -> str:
        if self.is_kept:
            return f"{self.scene}: {self.part} stays {self.old}, where the files give {self.new}"
        return f"{self.scene}: {self.part} goes from {self.old} to {self.new}"


def merge(
    row: dict[str, Any], fields: dict[str, Any], spellings: Spellings, overwrite_edits: bool
) -> tuple[dict[str, Any], list[Change]]:
    """Returns the values to store for a scene, and how the files' `fields` differ from its `row`.

    `row` is empty for a new scene. Both may have a `mask`. A detail counts as edited on the site if
    it differs from what the last import gave.
    """
    details = spellings.respell(fields)
    if not row:
        # The dataset is recorded so that the scene is found again after it was moved.
        imported = details | ({"dataset": fields["dataset"]} if "dataset" in fields else {})
        return fields | details | {"imported_details": imported}, []
    last_imported = row["imported_details"]
    merged = row | fields | details | {"imported_details": last_imported | details}
    if row["rgb"]:  # the same pixels from another file are no change
        merged["source_bytes"] = row["source_bytes"]
    changes = []

    def differs(part: str, old: str, new: str, is_edit: bool = False) -> bool:
        """Records the change, and tells whether the old value stays."""
        is_kept = is_edit and not overwrite_edits
        changes.append(
            Change(full_name(row["dataset"], row["name"]), part, old, new, is_edit, is_kept)
        )
        return is_kept

    for name in (name for name in TEXT_DETAILS if name in details):
        old, new = row[name], details[name]
        is_edit = spelling_key(old) != spelling_key(last_imported.get(name, ""))
        is_same = spelling_key(old) == spelling_key(new)
        if is_same or differs(NAMES[name], _quoted(old), _quoted(new), is_edit):
            merged[name] = old

    if "tags" in details:
        earlier = last_imported.get("tags", [])
        merged["tags"] = list(row["tags"])
        for tag in _not_among(details["tags"], row["tags"]):
            was_removed = not _not_among([tag], earlier)
            if not differs("tag", "removed" if was_removed else "none", _quoted(tag), was_removed):
                merged["tags"].append(tag)
        merged["imported_details"]["tags"] = earlier + _not_among(details["tags"], earlier)

    has_same_depth = fields.get("depth") == row["depth"]
    # An assumed unit never replaces one that a user gave for the same depth file.
    drops_answer = has_same_depth and fields["depth_unit_assumed"] and not row["depth_unit_assumed"]
    if merged["depth_settings"] == row["depth_settings"]:
        if drops_answer and row["depth_unit_assumed"] is False:
            merged["depth_unit_assumed"] = False
    elif row["depth_settings"] and differs(
        NAMES["depth_settings"], _units(row), _units(merged), bool(drops_answer)
    ):
        merged |= {name: row[name] for name in UNITS}

    if merged["intrinsics"] != row["intrinsics"]:
        differs(NAMES["intrinsics"], _camera(row), _camera(merged))
    for name, part in FILES.items():
        if merged.get(name) != row.get(name):
            differs(part, "the stored one" if row.get(name) else "none", "a new one")
    return merged, changes


def _not_among(tags: list[str], others: list[str]) -> list[str]:
    keys = {spelling_key(tag) for tag in others}
    return [tag for tag in tags if spelling_key(tag) not in keys]


def _quoted(text: str) -> str:
    return f"“{text}”" if text else "none"


def _units(scene: dict[str, Any]) -> str:
    settings = scene["depth_settings"]
    if settings["near"]:
        return f"relative (near is {settings['near']})"
    return f"{settings['scale']:g} per metre" + (
        " (assumed)" if scene["depth_unit_assumed"] else ""
    )


def _camera(scene: dict[str, Any]) -> str:
    if not scene["intrinsics"]:
        return "assumed"
    return "fx {fx:g}, fy {fy:g}, cx {cx:g}, cy {cy:g}".format(**scene["intrinsics"])
