"""Statistics over scenes. Scenes of one group, such as a room, are not treated as independent.

resampling   the seeded bootstrap
intervals    confidence intervals of means, medians and shares
differences  paired significance tests between methods
correlation  Spearman's rho and Kendall's tau
folds        cross-validation folds
"""
