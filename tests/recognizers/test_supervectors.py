import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.features.vectors import unit_length
from hmmface_cli.recognizers.adapted import cohort, supervectors
from hmmface_cli.recognizers.adapted.cohort import Cohort
from hmmface_cli.recognizers.adapted.metric import (
    nuisance_axes,
    steadiness,
    suppressed,
    transformed,
    whitening,
)

SEEDS = st.integers(0, 2**32 - 1)


def unit_vectors(seed, count, values=12):
    return unit_length(np.random.default_rng(seed).standard_normal((count, values), np.float32))


@given(SEEDS, st.floats(0.1, 20))
def test_shifts_lead_to_the_map_estimates(seed, relevance):
    random = np.random.default_rng(seed)
    textures, means = random.random((2, 4, 5, 2, 3), np.float32), random.random((2, 3, 2, 3))
    paths = random.integers(0, 6, (2, 4, 5))
    adapted = means + supervectors.shifts(
        supervectors.pool(textures, paths, (2, 3)), means, relevance
    )
    for image, band, state in np.ndindex(2, 2, 3):
        seen = textures[image][paths[image] == 3 * band + state]
        expected = (seen.sum(axis=0) + relevance * means[band, state]) / (len(seen) + relevance)
        assert adapted[image, band, state] == pytest.approx(expected, abs=1e-5)


@given(SEEDS, st.lists(st.integers(1, 5), min_size=1, max_size=5), st.floats(0.01, 10))
def test_suppression_whitens_by_the_scatter_within_people(seed, counts, ridge):
    labels = np.arange(len(counts)).repeat(counts)
    vectors, probes = unit_vectors(seed, len(labels)), unit_vectors(seed + 1, 3)
    deviations = vectors - np.array([vectors[labels == label].mean(axis=0) for label in labels])
    energies, axes = np.linalg.eigh(deviations.T @ deviations + ridge * np.eye(12))
    expected = unit_length(probes @ axes / np.sqrt(energies) @ axes.T)
    ours = suppressed(probes, nuisance_axes(vectors, labels, most=100, ridge=ridge))
    assert ours == pytest.approx(expected, abs=1e-3)


def test_copies_of_one_image_suppress_nothing():
    vectors, probes = unit_vectors(0, 2).repeat(3, axis=0), unit_vectors(1, 3)
    axes = nuisance_axes(vectors, np.arange(2).repeat(3), most=100, ridge=0.05)
    assert suppressed(probes, axes) == pytest.approx(probes, abs=1e-5)


@given(SEEDS, st.integers(1, 20))
def test_cohort_scores_are_partial_correlations_without_the_nearest_member(seed, size):
    members, probes = unit_vectors(seed, size), unit_vectors(seed + 1, 3)
    people = np.concatenate([members[:1], unit_vectors(seed + 2, 2)])
    group = Cohort.of(members)
    scores = group.scores(probes, group.residuals(people))

    def extended(vectors):
        return np.pad(vectors.astype(float), [(0, 0), (0, 1)], constant_values=cohort.OFFSET)

    for person, column in zip(extended(people), scores.T, strict=True):
        others = np.delete(extended(members), (extended(members) @ person).argmax(), axis=0)
        metric = np.linalg.inv(others.T @ others + cohort.RIDGE * np.eye(13))
        expected = [
            probe @ metric @ person / np.sqrt((probe @ metric @ probe) * (person @ metric @ person))
            for probe in extended(probes)
        ]
        assert column == pytest.approx(expected, abs=1e-3)


def test_whitening_decorrelates_each_state_in_its_own_way():
    shifts = np.random.default_rng(0).standard_normal((2000, 12, 2, 3), np.float32)
    shifts[:, :6, :, 0] += shifts[:, :6, :, 1]
    shifts[:, 6:, :, 0] -= shifts[:, 6:, :, 1]
    whitened = transformed(shifts, whitening(shifts, people=2000))
    for band in (0, 11):
        assert abs(np.corrcoef(shifts[:, band, 0].T)[0, 1]) > 0.65
        assert np.corrcoef(whitened[:, band, 0].T) == pytest.approx(np.eye(3), abs=0.15)


def test_one_person_is_too_few_to_learn_a_metric_from():
    shifts = np.random.default_rng(0).standard_normal((4, 3, 2, 5), np.float32)
    assert transformed(shifts, whitening(shifts, people=1)) == pytest.approx(shifts, abs=1e-4)
    assert steadiness(shifts, np.zeros(4, int)) == pytest.approx(1)


def test_states_that_vary_within_people_count_less():
    random, labels = np.random.default_rng(0), np.arange(20).repeat(3)
    shifts = random.standard_normal((20, 12, 2, 3), np.float32)[labels]
    assert steadiness(shifts, labels) == pytest.approx(1, abs=0.05)
    shifts[:, 6:] = random.standard_normal((60, 6, 2, 3))
    weights = steadiness(shifts, labels)
    assert weights[:3].min() > 5 * weights[-3:].max()
    assert steadiness(shifts, np.arange(60)) == pytest.approx(1)
