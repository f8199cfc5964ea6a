"""A project's scenes, once `annotation.imports` has stored them.

- `actions`: editing a scene's group, type, split and tags.
- `bulk_editing`: the same for many scenes at once.
- `corrections`: setting scenes aside, renaming them and replacing their pictures.
- `datasets`: listing and renaming datasets, and moving scenes between them, with their API.
- `filters`: the one rule of which scenes a filter selects. `template_tags` renders its inputs.
- `blurring`: blurred copies of scenes, for attention experiments.
- `api` and `views`: the API, with the pictures and the ground truth, and the page of scenes.
"""
