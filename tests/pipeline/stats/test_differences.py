from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

from pipeline.metrics.dataset import CURVE_MAXIMA
from pipeline.opinion.mos import pooled_opinions
from pipeline.stats.differences import can_be_significant, holm, paired_differences


def alone(count):
    return [f"room {number:03}" for number in range(count)]


def compare(*methods, groups=None):
    tables = [np.reshape(values, (len(values), -1)) for values in methods]
    return paired_differences(tables, groups or alone(len(tables[0])))


def scipys_p(first, second, statistic, resamples=np.inf):
    return stats.permutation_test(
        (first, second), statistic, permutation_type="samples", n_resamples=resamples, rng=0
    ).pvalue


def gap(first, second, axis):
    return (first - second).mean(axis=axis)


def test_holm_follows_the_worked_example():
    """Four p-values, by hand: 4 x .005, 3 x .01, 2 x .03, and then no lower than that."""
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]


@pytest.mark.parametrize("count", [3, 9, 13])
def test_few_groups_get_scipys_exact_p_value(count):
    first, second = np.random.default_rng(count).normal([[0.55], [0.5]], 0.1, (2, count))
    (found,) = compare(first, second)
    assert found.p == pytest.approx(scipys_p(first, second, gap))
    assert found.gap.value == pytest.approx(first.mean() - second.mean())


def test_many_groups_get_about_scipys_p_value_and_students_interval():
    first, second = np.random.default_rng(5).normal([[0.53], [0.5]], 0.1, (2, 60))
    (found,) = compare(first, second)
    paired = stats.ttest_rel(first, second)
    assert found.p == pytest.approx(scipys_p(first, second, gap, 20_000), abs=0.015)
    assert (found.gap.low, found.gap.high) == pytest.approx(paired.confidence_interval(), abs=0.002)


def test_a_rooms_scenes_are_swapped_together():
    first, second = np.random.default_rng(1).normal([[0.6], [0.5]], 0.1, (2, 6))
    (once,) = compare(first, second)
    (often,) = compare(np.tile(first, 9), np.tile(second, 9), groups=alone(6) * 9)
    assert often.p == once.p
    assert astuple(often.gap)[:3] == pytest.approx(astuple(once.gap)[:3])


def test_max_f_along_the_pr_curve_gets_scipys_exact_p_value():
    tables = np.random.default_rng(8).uniform(0.3, 1, (18, 2 * 5))  # precision, then recall

    def max_f(rows):
        precision, recall = tables[rows].mean(axis=0).reshape(2, 5)
        return (1.3 * precision * recall / (0.3 * precision + recall)).max()

    first, second = np.arange(18).reshape(2, 9)
    best = CURVE_MAXIMA["f_max_pr"].best
    (found,) = paired_differences([tables[first], tables[second]], alone(9), best)
    assert found.gap.value == pytest.approx(max_f(first) - max_f(second))
    assert found.p == pytest.approx(scipys_p(first, second, lambda a, b: max_f(a) - max_f(b)))


def test_maxima_find_their_threshold_anew_in_every_swap():
    curves = np.random.default_rng(2).random((2, 8, 5))
    stacked = curves.reshape(16, 5)

    def gap_of_peaks(first, second):
        return stacked[first].mean(axis=0).max() - stacked[second].mean(axis=0).max()

    (found,) = compare(*curves)
    assert found.p == pytest.approx(scipys_p(np.arange(8), np.arange(8, 16), gap_of_peaks))


def test_equal_methods_never_differ_and_one_group_gives_no_test():
    values = np.random.default_rng(3).random(20)
    (found,) = compare(values, values)
    assert (found.p, found.gap.low, found.gap.high, found.is_significant) == (1, 0, 0, False)
    assert compare(values, values + 1, groups=["one"] * 20) == compare(values) == []


@pytest.mark.slow
def test_a_clear_difference_survives_the_correction_among_forty_methods():
    found = compare(*(np.arange(40)[:, None] + np.random.default_rng(4).normal(0, 0.1, (40, 30))))
    assert len(found) == 780
    assert all(pair.is_significant for pair in found)


@pytest.mark.parametrize(("groups", "holds"), [(6, False), (7, True)])
def test_too_few_groups_are_known_beforehand(groups, holds):
    found = compare(*np.ones((3, groups)) * np.arange(3)[:, None])
    assert {pair.is_significant for pair in found} == {can_be_significant(groups, 3)} == {holds}


@pytest.mark.slow
def test_among_equal_methods_a_difference_holds_in_at_most_5_studies_of_100():
    random, room_of = np.random.default_rng(6), np.repeat(np.arange(12), [1, 2, 3] * 4)
    false_alarms, covered = 0, []
    for _ in range(400):
        scores = random.normal(size=(3, 12))[:, room_of] + random.normal(0, 0.3, (3, 24))
        found = compare(*scores, groups=room_of.astype(str).tolist())
        false_alarms += any(pair.is_significant for pair in found)
        covered += [pair.gap.low <= 0 <= pair.gap.high for pair in found]
    assert 0.015 <= false_alarms / 400 <= 0.07
    assert 0.92 <= np.mean(covered) <= 0.975


def opinions(table):
    """Methods x viewers x scenes."""
    viewers, scenes = (each.ravel().tolist() for each in np.indices(table.shape[1:]))
    return pooled_opinions(table.reshape(len(table), -1), viewers, scenes, scenes)[1]


def test_where_only_viewers_differ_the_mos_test_is_scipys_paired_t():
    by_viewer = np.random.default_rng(7).normal([[3.3], [3]], 0.4, (2, 12))
    (found,) = opinions(np.repeat(by_viewer[..., None], 12, axis=2))
    assert found.p == pytest.approx(stats.ttest_rel(*by_viewer).pvalue, rel=0.15)


@pytest.mark.slow
def test_mos_differences_allow_for_the_tastes_of_viewers_and_for_scenes():
    random, found = np.random.default_rng(8), {0: [], 1: []}
    for lead, count in ((0, 200), (1, 20)):
        for _ in range(count):
            table = 3 + random.normal(0, 0.3, (2, 8, 1)) + random.normal(0, 0.4, (2, 1, 10))
            table = table + random.normal(0, 0.5, table.shape) + [[[lead]], [[0]]]
            found[lead] += opinions(table)
    assert np.mean([pair.is_significant for pair in found[0]]) <= 0.06
    assert 0.93 <= np.mean([pair.gap.low <= 0 <= pair.gap.high for pair in found[0]]) < 1
    assert np.mean([pair.is_significant for pair in found[1]]) >= 0.8


def test_two_viewers_who_agree_exactly_prove_nothing():
    (found,) = opinions(np.array([[[4, 4], [4, 4]], [[2, 2], [2, 2]]], float))
    assert (found.gap.value, found.is_significant) == (2, False)
