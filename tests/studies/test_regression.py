import numpy as np
import pytest
from studies.regression import regress, table_1


def test_table_1_for_sets_of_4_and_9_that_share_3():
    row, empty = table_1(np.array([0.7, 0]), np.array([4.0, 0]), np.array([9.0, 0]), np.array([10.0, 0]))
    assert row == pytest.approx(
        [0.7, 4, 9, 3, 10, 1, 6, 7, 1 / 4, 6 / 9, 3 / 4, 3 / 9, 36, 0.3, 6 / 13, 3 / 4, 3 / 9, 0.5, 39 / 72]
    )
    assert not empty.any()


def test_trees_learn_dice_better_than_a_line_does_as_in_section_6():
    random = np.random.default_rng(0)
    a, b = random.integers(1, 101, (2, 1000))
    common = random.integers(0, np.minimum(a, b) + 1)
    features, dice = np.column_stack([a, b, common]), 2 * common / (a + b)
    linear, trees = (
        np.corrcoef(regress(learner, features[:750], dice[:750], features[750:]), dice[750:])[0, 1]
        for learner in ("linear", "trees")
    )
    assert 0.88 < linear < 0.96 < trees
