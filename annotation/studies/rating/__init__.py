"""Rating studies, in which viewers score summaries from 1 to 5.

`api.py` has the addresses, `answers.py` saves votes, `kind.py` has the task's items and the
monitor's flags, `votes.py` the opinion models' scores, and `export.py` the downloads. A study is
created from runs, so that code is in `evaluation/runs/`.
"""
