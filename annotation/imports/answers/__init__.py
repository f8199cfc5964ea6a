"""Importing outlines from other annotation tools into a marking study.

- `importer`: the preview job and the import job. Start here.
- `plan`: reads the files, and finds the answers that the study does not have yet.
- `preview`: summarises that plan for the researcher.
- `saving`: writes the participants and their answers.
- `api`: the API. The page is the project's Files page.
"""
