"""Reads users' files into arrays and records, and writes files for download.

- Scenes: start at `scenes`. It finds the files with `layouts/`, `manifest` and `listing`, and reads
  them with `pictures`, `stored` and `depth_files/`. `depth` and `depth_sets` work out the units of
  depth, and `options` holds the user's choices.
- Several datasets' masks and methods' maps, in the field's folders: `datasets`.
- Outlines from and for other annotation tools: `answers/`.
- Tables: `tables` and `workbooks` read CSV and XLSX for `votes`, `vote_grids` and `fixations`.
- Names: `pairing` matches file names with scenes, and `spellings` unifies groups and tags.
- Folders and archives: `folders` lists, `archive` unpacks, and `packing` makes downloads.
- Errors that name a file, and questions for the user: `problems`.
- Other output: `ply` for point clouds, and `training_mark` for maps of training scenes.
"""
