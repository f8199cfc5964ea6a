"""The helpers that archives, backups and cleanup share.

databases   temporary databases, snapshots, migrating, and copying rows
locks       locks between all of a site's processes
references  finds the stored files that rows refer to
ownership   records which database a file store belongs to
zip_files   writes and reads the ZIP format of archives and backups
"""
