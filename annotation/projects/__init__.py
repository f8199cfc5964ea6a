"""Projects and their members.

- `actions`: creating a project and changing its members.
- `deletion`: deleting a project, a study or a scene.
- `api` and `views`: the API and the pages.
"""
