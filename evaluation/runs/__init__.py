"""Runs: a method with its parameters, applied to every scene of a project.

- `actions`: starts, cancels and deletes runs, and holds the job that makes their maps.
- `configuration`: decides which map a run has for a scene.
- `overlap`: finds the scenes that a model was trained on.
- `questions`: says which question a run answers, and which ground truth answers the other.
- `training`: trains a method on the project's ground truth.
- `epochs`: follows a network's training, and says how long it will take.
- `uploaded_maps`: makes runs from maps that were computed elsewhere.
- `editing`: renames a run, and declares what it was trained on.
- `summaries`: makes a rating study from runs.
- `duplicates`: duplicates a study of any kind.
- `files`: loads stored maps and models.
- `api`, `maps_api`, `studies_api`, `views`: the endpoints and the pages.
"""
