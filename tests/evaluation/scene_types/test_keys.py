from itertools import permutations
from types import SimpleNamespace

from evaluation.scene_types.predictions import cross_validations


def test_a_cross_validation_has_its_scenes_by_dataset_and_name_however_they_are_given():
    """Stored classifiers and predictions are found by a key of the scenes in this order."""
    scenes = [
        SimpleNamespace(dataset=dataset, name=name, rgb_key=name, group_key=name, scene_type=name)
        for dataset, name in [("", "z"), ("a", "c"), ("a-b", "a")]
    ]
    for given in permutations(scenes):
        assert cross_validations(given)[0].scenes == scenes
