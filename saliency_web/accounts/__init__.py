"""Signing in. There are no passwords: people use one-time links, and programs use tokens.

credentials     creates and looks up accounts, sign-in links and API tokens
authentication  the API's token authentication, and the throttle on wrong secrets
browsers        the sessions in which a user is signed in
invitations     links that add someone to a project
api, views      the API and the pages
"""
