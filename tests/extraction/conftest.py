import pytest


@pytest.fixture
def taught(sqlite_store):
    """Loads pages as 0, 1 ..., learns from page 0, and gives each page's records as tuples."""

    def teach(pages, *examples, wrong=(), syntax="html", later=()):
        for number, page in enumerate(pages):
            sqlite_store.load(page.encode(), name=str(number), syntax=syntax)
        rule = sqlite_store.learn("0", examples, wrong=wrong)
        for number, page in enumerate(later, len(pages)):
            sqlite_store.load(page.encode(), name=str(number), syntax=syntax)
        names = map(str, range(len(pages) + len(later)))
        found = [sqlite_store.extract(rule, name) for name in names]
        # Neither the structure table's ruling out nor export may change what comes out.
        assert sqlite_store.extract(type(rule).from_json(rule.to_json())) == [
            it for each in found for it in each
        ]
        return [[tuple(record.values()) for record in records] for records in found]

    return teach
