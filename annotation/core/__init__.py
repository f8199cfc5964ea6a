"""What every feature shares.

- `access`: who may see or change an object.
- `api` and `validation`: the base classes of API views, and the checks on every request.
- `pages` and `template_tags`: rendering a project's pages.
- `blobs`, `storage` and `scratch`: stored files, how they are written safely, and temporary files.
- `keys`: the digests that identify computed results.
- `revisions`: telling cheaply whether rows have changed, and keeping results until they do.
- `signals`: the changes that other apps listen for.
- `outages`: telling a full disk or a lost database from other errors.
- `sqlite`: the database backend.
"""
