from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hmmface_cli import compare
from hmmface_cli.evaluation.significance import holm_adjusted, paired_test, sign_flip_test


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=8))
def test_the_paired_test_agrees_with_enumeration(differences):
    sums = np.array(list(product((1, -1), repeat=len(differences)))) @ differences
    expected = np.mean(np.abs(sums) >= abs(sum(differences)))
    assert sign_flip_test(np.array(differences)) == pytest.approx(expected)
    assert sign_flip_test(50 * np.array(differences)) == pytest.approx(expected)


def test_with_one_probe_each_the_paired_test_is_mcnemars():
    differences = np.repeat([1, 0, -1], [14, 80, 5])
    assert sign_flip_test(differences) == pytest.approx(stats.binomtest(5, 19).pvalue)


def test_independent_errors_are_not_shrunk():
    first = Counter({(f"p{number}", f"q{number}"): 20 for number in range(8)})
    assert paired_test(first, Counter()) == (0, 8, 2 / 2**8)
    assert paired_test(first, first) == (0, 0, 1)


@pytest.mark.parametrize("errors", [[("a", "b"), ("b", "a")], [("a", "z"), ("b", "z")]])
def test_errors_with_one_cause_count_for_less(errors):
    first = Counter({(f"{a}{n}", f"{b}{n}"): 20 for a, b in errors for n in range(10)})
    assert 10 * sign_flip_test(np.full(20, 20)) < paired_test(first, Counter())[2]


def test_best_still_beats_paper_on_orl(data):
    (test,) = compare("orl", ["best", "paper"], split="random:5x3").document["tests"]
    assert test["difference"] > 0 and test["p_value"] < 0.05


def test_holm():
    assert holm_adjusted([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_equal_methods_seldom_differ_over_overlapping_splits():
    """Each method has its own hard images, and its own people who are mistaken for each other."""
    random = np.random.default_rng(0)

    def errors():
        times = random.geometric(0.1, 12).tolist()
        couples = random.permutation(40)[:24].reshape(12, 2).tolist()
        return Counter(
            {cell: n for (a, b), n in zip(couples, times, strict=True) for cell in [(a, b), (b, a)]}
        )

    assert np.mean([paired_test(errors(), errors())[2] < 0.05 for _ in range(600)]) <= 0.065
