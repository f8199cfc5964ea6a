"""The science: arrays in, arrays out. Nothing here imports Django.

methods/       the saliency methods, and their registry
metrics/       scores a map against a mask; a new metric goes here
attention/     scores a map against fixations, and analyses where people look
consensus/     ground truth from several annotators, and their agreement
opinion/       mean opinion scores
stats/         confidence intervals, significance tests and cross-validation folds
scene_types/   classifiers of a scene's type
overlap/       recognises the scenes that a model was trained on
outlines/      converts between drawn regions and pixels
formats/       reads and writes users' files
reporting/     tables and charts, and their files
segmentation/, geometry/, backbones/   building blocks of the methods
compiled, parallel   compile loops over pixels, and spread scenes over the cores
"""

__version__ = "0.3.0"
