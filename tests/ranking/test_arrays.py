"""The quick array routines must give what the plain ones do."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from sgmlstore.ranking.arrays import SortedIds, ints, sums_by_key, tally

quickly = settings(derandomize=True, max_examples=100, deadline=None)


@quickly
@given(st.sets(st.integers(0, 300) | st.integers(0, 2**40), min_size=1), st.lists(st.integers(-5, 400)))
def test_places_are_counted_as_by_a_binary_search(ids, places):
    ids, places = ints(sorted(ids)), ints([*places, *ids, *(each + 1 for each in ids)])
    assert SortedIds(ids).count_below(places).tolist() == ids.searchsorted(places).tolist()


@quickly
@given(st.lists(st.dictionaries(st.integers(0, 12), st.integers(1, 9)), min_size=1, max_size=4))
def test_values_are_summed_and_counted_by_key(groups):
    keys = [ints(sorted(group)) for group in groups]
    values = [ints([group[key] for key in sorted(group)]) for group in groups]
    assert list(zip(*sums_by_key(keys, values), strict=True)) == sorted(
        sum(map(Counter, groups), Counter()).items()
    )
    every = [key for group in groups for key in group]
    assert list(zip(*tally(ints(every)), strict=True)) == sorted(Counter(every).items())
