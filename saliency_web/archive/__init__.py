"""Project archives: one project as a ZIP file, which this site or another can import.

contents     which models and fields an archive holds
exporting    writes an archive
identities   removes what identifies participants from the exported rows
reading      checks an archive, and loads it into a temporary database
importing    copies that database's rows into a new project
renumbering  gives the imported rows new ids
api          the download and the upload
"""
