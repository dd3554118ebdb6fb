import re
from xml.etree import ElementTree

import pytest

from hmmface_cli.reports.render.plots import drawn
from hmmface_cli.reports.report import Axis, Chart, HeatMap, Series


@pytest.mark.parametrize(
    "plot",
    [
        Chart("c", "Perfect", Axis("x"), Axis("y", "rate"), [Series("a", [1, 2], [1.0, 1.0])]),
        HeatMap("h", "Perfect", Axis("x"), Axis("y"), ["a", "b"], ["c"], [[1.0, 1.0]]),
    ],
)
def test_no_axis_goes_past_100_percent(plot):
    texts = " ".join(ElementTree.fromstring(drawn(plot, synthetic=False).svg).itertext())
    assert max(map(float, re.findall(r"([\d.]+)%", texts))) == 100
