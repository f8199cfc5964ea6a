from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.stats.folds import assign_folds

scene_lists = st.lists(
    st.tuples(st.sampled_from("abcdefghij"), st.sampled_from(["office", "kitchen", "gym"])),
    min_size=2,
).filter(lambda scenes: len(dict(scenes)) > 1)


def folds_by_group(scenes, folds):
    groups, types = zip(*scenes, strict=True)
    return sorted(set(zip(groups, assign_folds(groups, folds, 0, types), strict=True)))


@settings(deadline=None)
@given(scene_lists, st.integers(2, 12))
def test_no_group_is_split_and_no_fold_is_empty(scenes, folds):
    pairs = folds_by_group(scenes, folds)
    assert [group for group, _ in pairs] == sorted(dict(scenes))
    assert {fold for _, fold in pairs} == set(range(min(folds, len(pairs))))


@settings(deadline=None)
@given(scene_lists, st.data())
def test_the_order_of_the_scenes_makes_no_difference(scenes, data):
    assert folds_by_group(data.draw(st.permutations(scenes)), 3) == folds_by_group(scenes, 3)


def test_a_large_group_is_balanced_by_several_small_ones():
    assert assign_folds(list("bcaaaadd"), 2, 0) == [1, 1, 0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_each_fold_gets_its_share_of_each_type(seed):
    types = ["bedroom", "office", "kitchen", "gym"] * 3
    folds = assign_folds([f"room {n}" for n in range(12)], 3, seed, types)
    assert len(set(zip(folds, types, strict=True))) == 12


def test_another_seed_gives_other_folds():
    groups = [f"room {n}" for n in range(20)]
    assert assign_folds(groups, 5, 0) != assign_folds(groups, 5, 1)


@pytest.mark.parametrize(
    ("groups", "folds", "cause"),
    [([], 5, "2 groups"), (["a", "a"], 5, "2 groups"), (["a", "b"], 1, "2 folds")],
)
def test_too_little_to_split_is_refused(groups, folds, cause):
    with pytest.raises(InputError, match=cause):
        assign_folds(groups, folds, 0)


def test_real_rooms_give_folds_within_a_tenth_of_equal_size(real_data):
    scenes = pd.read_csv(real_data / "nyu" / "scenes.csv")
    sizes = Counter(assign_folds(list(scenes.group), 5, 0, list(scenes.scene_type)))
    assert list(sizes.values()) == pytest.approx([len(scenes) / 5] * 5, rel=0.1)
