"""Compare two faces by what a cohort of other people cannot explain in them.

The score is a partial correlation: the cosine between a probe and a template after ridge
regression on the cohort's members. A likeness that many people share then counts for little,
which keeps strangers' scores low.

Each template leaves out the member most like it. That is the person themself if they are in the
cohort, so people enrolled later are scored on the same terms as those it was made from.
"""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.features.vectors import unit_length

OFFSET = 0.5
"""A value appended to every vector. It lets the regression correct the origin, which is only the
mean of a few people."""

RIDGE = 0.2


@stored("residuals")
class Residuals(NamedTuple):
    """Templates: what is left of each person."""

    vectors: Floats
    """(people, values + 1)"""
    left_out: Integers
    """(people,): a member of the cohort."""


@stored("cohort")
class Cohort(NamedTuple):
    """All vectors given to a cohort are (vectors, values), of unit length."""

    members: Floats
    """(members, values + 1)"""
    precision: Floats
    """(members, members): the inverse of their inner products plus the ridge."""

    @staticmethod
    def of(people: Floats) -> "Cohort":
        members = _extended(people)
        precision = np.linalg.inv(members @ members.T + RIDGE * np.eye(len(members)))
        return Cohort(members, precision.astype(np.float32))

    def residuals(self, people: Floats) -> Residuals:
        vectors = _extended(people)
        likeness = vectors @ self.members.T
        left_out, weights = likeness.argmax(axis=1), likeness @ self.precision
        # A rank-one update takes one member out of a regression.
        rows, each = self.precision[left_out], np.arange(len(people))
        weights -= rows * (weights[each, left_out] / rows[each, left_out])[:, None]
        remaining = vectors - weights @ self.members
        return Residuals(remaining / np.sqrt(np.vecdot(remaining, vectors))[:, None], left_out)

    def people(self, templates: Residuals) -> Floats:
        """Return the vectors from which `residuals` made these templates."""
        likeness = templates.vectors @ self.members.T
        likeness[np.arange(len(likeness)), templates.left_out] = 0
        return unit_length((templates.vectors + likeness @ self.members / RIDGE)[:, :-1])

    def scores(self, probes: Floats, templates: Residuals) -> Floats:
        """(probes, people), from −1 to 1."""
        vectors = _extended(probes)
        return vectors @ templates.vectors.T / self._lengths(vectors)[:, templates.left_out]

    def terms(self, probes: Floats, template: Residuals) -> Floats:
        """(probes, values): one template's scores, shared out among the values."""
        vectors = _extended(probes)
        terms = vectors * template.vectors / self._lengths(vectors)[:, template.left_out]
        shared: Floats = terms[:, :-1] + terms[:, -1:] / probes.shape[1]
        return shared

    def _lengths(self, vectors: Floats) -> Floats:
        """(vectors, members): how much of each vector all the other members leave unexplained."""
        likeness = vectors @ self.members.T
        weights = likeness @ self.precision
        unexplained = np.vecdot(vectors, vectors) - np.vecdot(weights, likeness)
        lengths: Floats = np.sqrt(unexplained[:, None] + weights**2 / self.precision.diagonal())
        return lengths


def _extended(vectors: Floats) -> Floats:
    return np.hstack([vectors, np.full((len(vectors), 1), OFFSET, np.float32)])
