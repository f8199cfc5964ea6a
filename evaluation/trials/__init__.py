"""The Try page, which summarises one picture without a project and keeps it for an hour.

- `actions`: starts, changes and deletes a trial, and has the job that summarises it.
- `reading`: reads its picture and depth as an import would.
- `api`, `views`: the endpoints and the pages.
"""
