"""Seeded properties of the comparer: it finds a wrong element, and passes a reordered sum."""

import numpy as np
import pytest

from caffe_faults.target_side.closeness import compare, mismatch

SHAPES = [(4,), (100,), (2, 3), (2, 300), (2, 3, 4, 5), (4, 16, 9, 9)]
NEIGHBOURS = [1e3, 1e4, 1e6, -1e9, -float(np.finfo("f").max), np.inf, -np.inf]


def summed_both_ways(random, shape, scale=1.0, count=64):
    terms = (random.randn(count, *shape) * scale).astype("f")
    return terms.cumsum(axis=0)[-1], terms[::-1].cumsum(axis=0)[-1]


@pytest.mark.parametrize("neighbour", NEIGHBOURS)
@pytest.mark.parametrize("share", [0.01, 0.5, 1])
def test_one_wrong_element_is_found_whatever_stands_beside_it(neighbour, share):
    random = np.random.RandomState(0)
    for shape in SHAPES * 5:
        seen, wanted = summed_both_ways(random, shape, 0.1)
        loud = random.rand(*shape) <= share
        seen[loud] = wanted[loud] = neighbour
        at = tuple(map(random.randint, shape))
        wanted[at] = random.choice([0, 0.05, -1, 30])
        seen[at] = wanted[at] * 1.001 + np.copysign(0.001, wanted[at])
        found = compare(seen, wanted)
        assert (found["count"], tuple(found["at"])) == (1, at)


@pytest.mark.parametrize("loudness", [1e2, 1e3, 1e5, 1e9])
@pytest.mark.parametrize("loud", [1, 7])
@pytest.mark.parametrize("axis", [0, 1])
def test_loud_channels_keep_their_rounding_to_themselves(loudness, loud, axis):
    random = np.random.RandomState(1)
    scale = np.where(np.arange(8) < loud, loudness, 1).reshape(8, *[1] * (3 - axis))
    for _ in range(5):
        seen, wanted = summed_both_ways(random, (8, 8, 6, 6), scale)
        assert mismatch(seen, wanted) is None
        seen[7, 7, 2, 3] += 0.02
        assert compare(seen, wanted)["at"] == [7, 7, 2, 3]
        assert mismatch(seen, wanted)


@pytest.mark.parametrize("scale", [1e-12, 1e-3, 1, 100, 1e8])
@pytest.mark.parametrize("count", [3, 500])
def test_a_sum_in_another_order_agrees(scale, count):
    random = np.random.RandomState(2)
    for shape in SHAPES * 4:
        seen, wanted = summed_both_ways(random, shape, scale, count)
        assert mismatch(seen, wanted) is None
        assert mismatch(np.maximum(seen, 0), np.maximum(wanted, 0)) is None
        assert mismatch(seen * 1.001, wanted)


def test_an_array_of_many_pieces_is_searched_to_its_end():
    seen, wanted = summed_both_ways(np.random.RandomState(3), (2, 70, 40, 40), 30, 8)
    assert mismatch(seen, wanted) is None
    seen[1, 69, 39, 38] += 0.1
    found = compare(seen, wanted)
    assert (found["count"], found["at"]) == (1, [1, 69, 39, 38])


def test_terms_that_cancel_excuse_only_their_own_element():
    assert mismatch([3e-4, 0], [-1e-4, 0], terms=[1000, 1]) is None
    assert mismatch([0, 3e-4], [0, -1e-4], terms=[1000, 1])


def test_a_given_atol_replaces_the_measured_one():
    assert mismatch([1, 1e-8], [1, 0]) is None
    assert mismatch([1, 1e-8], [1, 0], atol=0)
    assert mismatch([1, 0.4], [1, 0], atol=0.5) is None


@pytest.mark.parametrize(
    "seen, wanted",
    [(np.nan, np.nan), (np.nan, 1), (1, np.nan), (np.inf, -np.inf), (1, np.inf), (np.inf, 1)],
)
def test_nan_and_unequal_infinities_never_agree(seen, wanted):
    found = compare([2, seen], [2, wanted], rtol=0.5)
    assert (found["excess"], found["at"]) == (np.inf, [1])
    assert found["nan"] == (np.isnan(seen) and np.isnan(wanted))


def test_equal_infinities_agree():
    assert mismatch([-np.inf, np.inf, 2.00001], [-np.inf, np.inf, 2]) is None


def test_a_mismatch_says_where_it_is_worst():
    said = mismatch([[1, 2.1], [3, 9]], [[1, 2], [3, 4]])
    assert said == "9, expected 4 at [1, 1] (2 of 4 elements differ)"
    assert mismatch(1, 2) == "1, expected 2"
    assert mismatch([1], [[1]]) == "shape (1,), expected (1, 1)"
