import numba
import numpy as np

from hmmface_cli.kernels.jit import inline


def test_a_helper_serves_kernels_that_count_references_and_kernels_that_do_not():
    @inline
    def tail(values):
        return values[1:]

    @numba.njit(_nrt=False)
    def second(values):
        return tail(values)[0]

    @numba.njit
    def two_tails():
        values = np.arange(4.0)
        return values, tail(values), tail(values)

    assert second(np.arange(4.0)) == 1
    arrays = two_tails()
    assert arrays[0].base.refcount == len(arrays)
