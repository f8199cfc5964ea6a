"""The Django project, which puts the apps together and adds what concerns the whole site.

cli          the entry point of every command
management/  the commands themselves
settings     Django's settings, from the variables that `environment` reads
server/      the web server, its middleware and its worker processes
accounts/    sign-in links, API tokens and invitations
archive/     exports and imports one project as a ZIP file
backup/      backs up and restores the whole site
cleanup/     deletes unused files, and what is left of erased participants
storage/     the database, lock and ZIP helpers that those three share
services/    PostgreSQL, Redis and S3, for a site on several hosts
weights/     the Methods page, and the networks' checkpoints
demo/        the demo project
"""
