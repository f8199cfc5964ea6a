"""Importing scenes from a folder or archive.

- `importer`: the preview job and the import job. Start here.
- `inspection`: reads and checks every file, without storing anything.
- `preview`, `questions`, `thumbnails`: what the researcher is shown and asked before accepting.
- `changes`: merges a scene's files with a scene of the same name that the project already has.
- `saving`: stores the pictures and writes the rows.
- `api`, `views`: the API and the preview page.
"""
