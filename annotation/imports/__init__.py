"""Importing files: they are uploaded, previewed, and then accepted.

- `uploads`: stores the files that wait to be imported, and unpacks them for a job.
- `importer`: the `Importer` class, with the steps that every kind of import shares.
- `api`: the API for making uploads and adding files to them.
- `scenes/` and `answers/`: two of the importers. The others are `annotation.studies.gaze.importer`
  and `evaluation.runs.uploaded_maps`.

The readers of the files themselves are in `pipeline.formats`.
"""
