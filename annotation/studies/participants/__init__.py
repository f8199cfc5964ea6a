"""What researchers see of participants, and do with them.

`monitor.py` has progress and flags, `identities.py` pseudonyms, `erasure.py` the erasing of a
person, and `api.py` the addresses for all of these. `questionnaire.py` asks who they are,
`roster.py` lists them in a file, and `description.py` describes them for a paper.
"""
