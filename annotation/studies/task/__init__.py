"""The participant's side of a study, as far as all kinds share it.

`views.py` has their pages and `api.py` their API. `participant_task.py` lists what they still have
to answer. `answers.py` stores an answer, using the fast queries of `prepared.py`.
"""
