"""The names and attributes in start tags. Each distinct tag and each distinct value is worked on once."""

import numpy as np

from sgmlstore.storage.constants import SHORT_ATTRIBUTE
from sgmlstore.storage.pages import names_and_attributes, unescape
from sgmlstore.storage.shredding.columns import (
    Array,
    Columns,
    Numbering,
    lengths,
    nulls,
    numbered,
    objects,
    offsets,
)
from sgmlstore.storage.shredding.pieces import START, Pieces
from sgmlstore.storage.shredding.values import value_columns
from sgmlstore.text.strings import collapse


class StartTags:
    """`names` has an entry for each start tag; `owners` and the `attribute_` arrays, for each attribute."""

    def __init__(self, pieces: Pieces, names: Numbering) -> None:
        distinct, which = numbered(str(pieces.bytes_of(pieces.kinds == START).data, "utf-8").split("\0")[:-1])
        elements, attributes, values = map(objects, names_and_attributes(distinct))
        is_attribute = lengths(attributes) > 0
        heads = np.flatnonzero(~is_attribute)
        self.names = names.numbers(elements[heads].tolist())[which]

        counts_of_distinct = np.diff(heads, append=len(is_attribute)) - 1
        counts = counts_of_distinct[which]
        self.owners = np.repeat(np.arange(len(which)), counts)
        shifts = offsets(counts_of_distinct)[which] - offsets(counts)[:-1]
        rows = np.arange(len(self.owners)) + shifts[self.owners]
        self.attribute_names = names.numbers(attributes[is_attribute].tolist())[rows]
        escaped, numbers = numbered(values[is_attribute].tolist())
        self.values = unescape("\0".join([*escaped, ""])).split("\0")[:-1]
        self.attribute_values = numbers[rows]  # indexes into `values`

    def having(self, name: int | None, value: str) -> Array:
        """The start tags that have an attribute with this value."""
        if name is None or value not in self.values:
            return self.owners[:0]
        is_found = (self.attribute_names == name) & (self.attribute_values == self.values.index(value))
        owners: Array = self.owners[is_found]
        return owners

    def value_columns(self, is_caseless: Array) -> Columns:
        """The attribute table's columns for the values."""
        texts = objects(list(map(collapse, self.values)))
        columns = value_columns(texts, SHORT_ATTRIBUTE).take(self.attribute_values)
        columns["caseless"] = np.where(is_caseless, True, np.array(None))
        rows = np.flatnonzero(is_caseless)
        rows = rows[~nulls(columns["value"][rows])]
        written = columns["value"][rows]
        lowered = objects(list(map(str.lower, written)))
        columns["value"][rows] = lowered
        columns["long_value"][rows] = np.where(lowered == written, np.array(None), written)
        return columns
