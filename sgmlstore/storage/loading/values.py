"""The columns that hold a text for lookup, in tag rows and attribute rows."""

from itertools import chain
from math import nan
from operator import itemgetter

import numpy as np

from sgmlstore.storage.constants import SHORT_VALUE
from sgmlstore.storage.loading.columns import Array, Columns, Numbering, lengths, objects
from sgmlstore.storage.loading.outline import Outline, Paths
from sgmlstore.text.numbers import number_of
from sgmlstore.text.runs import collapse

_NUMBER_STARTS = frozenset("+-.0123456789")


def value_columns(texts: list[str]) -> Columns:
    """`value`, `long_value` and `number`, which is NaN where there is none."""
    is_short = lengths(texts) <= SHORT_VALUE
    given = objects(texts)
    numbers = [number_of(text) if text[:1] in _NUMBER_STARTS else nan for text in texts]
    return Columns(
        value=np.where(is_short, given, np.array(None)),
        long_value=np.where(is_short, np.array(None), given),
        number=np.where(is_short, np.array(numbers, float), nan),
    )


class Attributes:
    """The attributes of the elements that start in a stretch. Each distinct value is worked on once."""

    def __init__(self, outline: Outline, paths: Paths) -> None:
        lists = list(map(itemgetter(1), outline.start_events))
        flat = list(chain.from_iterable(lists))
        distinct = Numbering()
        self.counts = lengths(lists) // 2
        self.owners: Array = np.repeat(np.arange(len(lists)), self.counts) + outline.new.start
        self.names = paths.names.numbers(flat[0::2])
        self.value_numbers = distinct.numbers(flat[1::2])
        self.values: list[str] = distinct.keys_in_order
        self._ids = outline.elements["id"][self.owners]
        self._paths = paths.below(outline.elements["path"][self.owners], self.names, is_attribute=True)

    def rows(self) -> Columns:
        values = value_columns(list(map(collapse, self.values))).take(self.value_numbers)
        return Columns(name=self.names, id=self._ids, path=self._paths, **values)
