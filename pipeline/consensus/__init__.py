"""Ground truth from several annotators' masks.

`vote` makes it, `agreement` measures how far the annotators agree, and `panels` lists the subsets
and rules that show how much the choice of annotators matters.
"""
