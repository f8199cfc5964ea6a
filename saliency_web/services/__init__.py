"""The optional services that let a site run on several hosts.

checks       checks at start-up that PostgreSQL, Redis and the file store are usable
postgresql/  the database backend
store        the storage backend for S3
"""
