from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.kernels.templates import enclosed
from hmmface_cli.segmentation.fitting import Slack, fit_template, minimize, running_sums, springs
from hmmface_cli.segmentation.templates import Ellipse, Lips, Rectangle, Template
from tests.segmentation.cases import rectangle_error

SHAPE = 60, 80
SHAPES = [Rectangle(20, 12, 61, 40), Ellipse(22.5, 8, 58, 50), Lips(12, 15, 70, 45, 25)]


@dataclass(frozen=True)
class Triangle(Template):
    @staticmethod
    def half_width(heights):
        return (heights + 1) / 2


def is_inside(template, x, y):
    """The shapes' own equations."""
    across = (x - template.center_x) / template.radius_x
    down = (y - template.center_y) / template.radius_y
    if isinstance(template, Lips):
        arch, corners = 1 - across**2, template.corners
        upper, lower = (corners + (end - corners) * arch for end in (template.top, template.bottom))
        return (upper < y) & (y < lower)
    if isinstance(template, Ellipse):
        return across**2 + down**2 < 1
    return (abs(across) < 1) & (abs(down) < 1)


@pytest.mark.parametrize("template", SHAPES)
def test_coverage_and_outline_follow_the_equation(template):
    y, x = (np.indices((600, 800)) + 0.5) / 10
    exact = is_inside(template, x, y).reshape(60, 10, 80, 10).mean(axis=(1, 3))
    assert np.abs(template.coverage(SHAPE) - exact).sum() < 0.015 * exact.sum()
    assert is_inside(template.grown(1.02), *template.outline().T).mean() > 0.95
    assert not is_inside(template.grown(0.98), *template.outline().T).any()


@given(
    st.sampled_from([Rectangle, Ellipse, Lips]),
    st.tuples(*[st.floats(-30, 110)] * 2, *[st.floats(0.01, 70)] * 2),
)
def test_running_sums_give_the_sum_over_the_area_even_outside_the_image(kind, place):
    template, ratios = kind.around(*place), np.random.default_rng(0).normal(size=SHAPE)
    fast = enclosed(running_sums(ratios), template.parameters, template.profile())
    assert fast == pytest.approx(np.sum(ratios * template.coverage(SHAPE)), abs=1e-3)


@pytest.mark.parametrize("truth", [*SHAPES, Triangle(15, 10, 65, 50)])
def test_any_shape_is_recovered_from_noise(truth):
    pixels = np.random.default_rng(0).normal(100, 8, (*SHAPE, 3))
    pixels += truth.coverage(SHAPE)[..., None] * (30, -20, 0)
    fit = fit_template(pixels, truth.around(40, 30, 32, 24))
    assert fit.template.parameters == pytest.approx(truth.parameters, abs=1.5)
    assert fit.regions.inside.means[0] == pytest.approx((130, 80, 100), abs=2)


@pytest.mark.parametrize("variances", [(100, 10), (10, 100)])
def test_the_papers_rectangle_either_way_round(variances):
    assert sum(rectangle_error(seed, *variances) <= 2 for seed in range(100)) >= 95


def test_springs_and_limits_hold_a_template():
    start, pull = Ellipse(30, 20, 50, 40), np.ones(SHAPE)
    held = minimize(start, pull, held=springs(start, Slack(0.1, 0.1, 0.1, 0.1)))
    assert held.parameters == pytest.approx(start.parameters, abs=0.2)
    limited = minimize(start, pull, within=Rectangle(10, 5, 60, 45))
    assert limited.parameters == pytest.approx((10, 5, 60, 45), abs=0.2)
