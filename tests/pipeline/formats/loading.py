from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import BadFile, find_scenes, read_scene


def load(source, manifest=None, **options):
    """The scenes that can be read by name, and every problem as text."""
    said = ImportOptions(**options)
    listing = find_scenes(source, said, manifest=manifest, with_labels=True)
    scenes, problems = {}, list(listing.problems)
    for files in listing.scenes:
        try:
            scenes[files.full_name] = read_scene(files, said)
        except BadFile as bad:
            problems.append(bad.problem)
    return scenes, list(map(str, problems))


def sound(source, **options):
    scenes, problems = load(source, **options)
    assert problems == []
    return scenes


def the_problem(source, **options):
    [problem] = load(source, **options)[1]
    return problem
