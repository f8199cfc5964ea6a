"""Studies, in which participants answer questions about a project's scenes.

- `counting.py`: the rule for which answers count.
- `quality.py`: whose answers are withheld until they pass the checks or are approved.
- `kind.py`: the base class of the kinds of study, and their registry.
- `marking/`, `rating/`, `pointer/`, `gaze/`: all that is particular to each kind.
- `actions.py`: creating and changing studies, participants and links.
- `scene_lists.py`: which scenes a study has.
- `assignment.py`: which participant gets which scenes.
- `prolific.py`: Prolific's addresses and ids.
- `task/`: the participant's page and API, and the saving of answers.
- `participants/`: the monitor, pseudonyms and erasure.
- `api.py`, `views.py`: the researchers' API and page, as far as all kinds share them.
- `export_names.py`: names and READMEs in downloads.
"""
