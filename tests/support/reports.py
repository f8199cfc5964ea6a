"""Reads the dashboards' report items through the API, letting the worker do what they wait for."""

from tests.support.client import finish_jobs


def report_items(project, report, **query):
    for _ in range(3):
        finish_jobs()
        found = project.api.get(f"{project.at}/reports/{report}", **query)
        if found["is_whole"]:
            return {item["key"]: item for item in found["exhibits"]}
    raise AssertionError("the report never became whole")


def cells(table):
    """By row and column. Of an estimate, the value."""
    return {
        row["label"]: {
            column["label"]: cell["value"] if isinstance(cell, dict) else cell
            for column, cell in zip(table["columns"], row["cells"], strict=True)
        }
        for row in table["rows"]
    }


def download(project, report, file, status=None, **query):
    return project.api.get(f"/api/v1/{project.at}/reports/{report}/{file}", status, **query)
