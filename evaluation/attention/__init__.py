"""Results of gaze and pointer studies: where people look, and how well methods predict it.

- viewing_filter.py: selects the study, scenes and viewings that are analysed.
- analysis.py: computes the analyses of Desingh et al. in a worker.
- figures.py and charts.py: show those as the paper's Figures 3 and 4.
- scores.py: scores each run's maps against the fixations.
- report.py: joins the figures and the scores into one report.
- api.py and views.py: heat maps, points and the Attention pages.
"""
