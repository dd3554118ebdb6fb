import numpy as np
import pytest

from hmmface_cli.kernels.edges import edge_map
from hmmface_cli.segmentation.layout import edges_of, pattern


def slow_edge_map(grey, least_contrast):
    padded = np.pad(grey.astype(float), 1, "edge")
    across, down = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    axes = [
        sign * one - abs(other)
        for one, other in ((across, down), (down, across))
        for sign in (1, -1)
    ]
    diagonals = [1.414 * np.minimum(x * across, y * down) for y in (1, -1) for x in (1, -1)]
    rows, columns = len(grey) // 2, grey.shape[1] // 2
    parts = np.dstack(axes + diagonals).clip(0)[: 2 * rows, : 2 * columns]
    cells = np.pad(parts.reshape(rows, 2, columns, 2, 8).sum(axis=(1, 3)), [(1, 1), (1, 1), (0, 0)])
    blurred, edges = np.empty((2, rows, columns, 8))
    for y, x in np.ndindex(rows, columns):
        blurred[y, x] = np.einsum("i,j,ijk", [1, 2, 1], [1, 2, 1], cells[y : y + 3, x : x + 3])
    for y, x in np.ndindex(rows, columns):
        contrast = blurred[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4].sum(axis=2).mean()
        edges[y, x] = np.sqrt(blurred[y, x] / (contrast + least_contrast))
    return edges


@pytest.mark.parametrize("shape", [(2, 2), (21, 30), (24, 17)])
def test_edge_map_matches_its_twin(shape):
    grey = np.random.default_rng(0).integers(0, 256, shape).astype(np.float32)
    np.testing.assert_allclose(edge_map(grey, 60.0), slow_edge_map(grey, 60.0), atol=1e-4)


@pytest.mark.parametrize("shape", [(50, 47), (44, 52), (34, 30), (9, 60)])
def test_scores_are_the_correlation(shape):
    grey, whole = np.random.default_rng(0).integers(0, 256, shape), pattern("whole")
    edges, (rows, columns) = edges_of(grey), whole.cells
    expected = np.empty(np.maximum(np.subtract(edges.shape[:2], whole.cells) + 1, 0))
    for y, x in np.ndindex(expected.shape):
        expected[y, x] = np.sum(edges[y : y + rows : 2, x : x + columns : 2] * whole.weights)
    np.testing.assert_allclose(whole.scores(grey), expected - whole.offset, atol=1e-4)
