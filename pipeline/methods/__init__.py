"""The saliency methods. A method is one module, and one entry in its subpackage's METHODS.

method       the Method class, and the functions that a method's module defines
registry     every method by name; `plugins` adds those of other packages
model        a trained model's file format
training     a network's schedules, and the settings and status of its training
checkpoints  the networks' stored weights
classic/     FT, HC, LC, RC and SR
desingh/     3D saliency and its fusion with colour
meena/       volumetric saliency
plus/        volumetric-plus and salient-object
handcrafted/ CNS and DTM
networks/    D3Net, BiANet, C2DFNet and MIRV
baselines/   the centre prior and nearness
"""
