"""Changing what a rule was taught: its examples, its rejections and its fields."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.examples import agree, fields_of, joined, read_examples, updated
from sgmlstore.extraction.learning.corpus import Corpus
from sgmlstore.extraction.learning.corrections import learn_rule
from sgmlstore.extraction.rules.matching import dropped_by
from sgmlstore.extraction.rules.rule import Example, Given, Rule, check_name
from sgmlstore.storage.session import Session


def taught(session: Session, old: Rule | None, examples: Sequence[Example], wrong: Sequence[Example]) -> Rule:
    """A rule with more examples and wrong records. Where they contradict earlier ones, the new ones hold."""
    if len(examples) == len(wrong) == 1:
        examples = [_in_place_of(examples[0], wrong[0])]
    earlier, rejected = (old.examples, old.wrong) if old else ((), ())
    examples = [reduce(_lacking_the_rest, (*rejected, *wrong), it) for it in examples]
    for number, each in enumerate(wrong, 1):
        if any(_is_one_record(example, each) for example in examples):
            raise ExtractionError(f"wrong record {number} is also an example")
    kept = [it for it in earlier if not any(_is_one_record(it, each) for each in wrong)]
    if earlier and not (kept or examples):
        raise ExtractionError("this record is the rule's only example; show another before you reject it")
    still = (it for it in rejected if not any(_is_one_record(each, it) for each in examples))
    shown = joined([*kept, *examples])
    if unknown := fields_of(*wrong) - fields_of(*shown):
        raise ExtractionError(f"a wrong record has the field {min(unknown)!r}, which no example has")
    return _learnt(session, old, shown, list(dict.fromkeys([*still, *wrong])), len(kept) == len(earlier))


def _lacking_the_rest(example: Example, wrong: Example) -> Example:
    """If an example repeats a rejected record without some of its values, marks those as absent."""
    rest = [Given(it.field, None) for it in wrong.values if it.field not in fields_of(example)]
    return updated(example, rest) if _is_one_record(example, wrong) else example


def _in_place_of(example: Example, wrong: Example) -> Example:
    """An example that shares most values with a rejected record corrects it, so it takes their elements."""
    same = [b for a in example.values for b in wrong.values if b.text and replace(b, offset=None) == a]
    is_fix = example.document == wrong.document and 2 * len(same) > len(wrong.values)
    return updated(example, same) if is_fix else example


def _is_one_record(one: Example, other: Example) -> bool:
    """Whether two examples describe the same record, one perhaps with fewer fields."""
    fewer, more = sorted((fields_of(one), fields_of(other)), key=len)
    return fewer <= more and agree(one, other)


def _learnt(
    session: Session, old: Rule | None, examples: Sequence[Example], wrong: Sequence[Example], amend: bool
) -> Rule:
    """With `amend`, the old rule's examples still hold, so it is corrected and not learnt anew."""
    if not examples:
        raise ExtractionError("a rule needs at least one example")
    rejected = old.wrong if old else ()
    corpus = Corpus(session, examples, [*rejected, *wrong])
    for each in wrong:
        if each not in rejected and not (old and corpus.records_for(old, each)):
            corpus.occurrences(each)  # reports a value that is not on the page
    if old and amend:
        back = [
            it
            for each in rejected
            if each not in wrong
            for it in corpus.records_for(replace(old, filters=()), each)
        ]
        old = replace(old, filters=tuple(it for it in old.filters if not dropped_by(back, it)))
    rule = learn_rule(corpus, examples, wrong, old if amend else None)
    return ordered(rule, old.fields) if old else rule


def _index(number: int, among: Sequence[Example], what: str) -> int:
    if not isinstance(number, int) or not -len(among) <= number < len(among):
        raise ExtractionError(f"there is no such {what}; the rule has {len(among)}")
    return number % len(among)


def retracted(session: Session, rule: Rule, examples: Iterable[int], wrong: Iterable[int]) -> Rule:
    def without(among: Sequence[Example], numbers: Iterable[int], what: str) -> list[Example]:
        gone = {_index(number, among, what) for number in numbers}
        return [it for at, it in enumerate(among) if at not in gone]

    kept, rejected = without(rule.examples, examples, "example"), without(rule.wrong, wrong, "wrong record")
    if len(kept) == len(rule.examples):
        return _learnt(session, rule, kept, rejected, amend=True)
    return _relearnt(session, rule, kept, rejected)


def _relearnt(session: Session, rule: Rule, examples: Sequence[Example], wrong: Sequence[Example]) -> Rule:
    """Learns the rule again from these examples. A field is dropped if none of them has a value for it."""
    shown = {it.field: it.field for example in examples for it in example.values if it.text}
    return _learnt(session, rule, _mapped(examples, shown), _mapped(wrong, shown), amend=False)


def with_value(session: Session, rule: Rule, number: int, field: str, value: object) -> Rule:
    examples = list(rule.examples)
    old = examples[at := _index(number, examples, "example")]
    values = [Given(check_name(field, "field"), None)]
    if value is not None:
        (new,) = read_examples(session, {field: value}, old.document)
        if new.document != old.document:
            raise ExtractionError(f"this example is in {old.document}, and the value in {new.document}")
        values = list(new.values)
    examples[at] = updated(old, values)
    if field not in fields_of(old) and value is not None:
        return _learnt(session, rule, joined(examples), rule.wrong, amend=True)
    return _relearnt(session, rule, examples, rule.wrong)


def _mapped(examples: Iterable[Example], names: dict[str, str]) -> tuple[Example, ...]:
    """Renames the examples' fields. It drops the fields not in `names`, and examples left empty."""
    kept = (
        (it.document, [replace(v, field=names[v.field]) for v in it.values if v.field in names])
        for it in examples
    )
    return tuple(
        dict.fromkeys(Example(name, tuple(values)) for name, values in kept if any(it.text for it in values))
    )


def _with_names(rule: Rule, names: dict[str, str]) -> Rule:
    filters = (
        replace(
            it,
            needs=names.get(it.needs, ""),
            record=it.record and next(iter(_mapped([it.record], names)), None),
        )
        for it in rule.filters
    )
    return replace(
        rule,
        columns=tuple(replace(it, name=names[it.name]) for it in rule.columns if it.name in names),
        alternatives=tuple(_with_names(it, names) for it in rule.alternatives if names.keys() & it.fields),
        filters=tuple(it for it in filters if it.unless or it.only or it.needs or it.record),
        literals=_mapped(rule.literals, names),
        examples=_mapped(rule.examples, names),
        wrong=_mapped(rule.wrong, names),
    )


def _others(rule: Rule, field: str) -> dict[str, str]:
    if field not in rule.fields:
        raise ExtractionError(f"the rule has no field {field!r}; its fields are {', '.join(rule.fields)}")
    return {name: name for name in rule.fields if name != field}


def renamed(rule: Rule, field: str, name: str) -> Rule:
    if check_name(name, "field") in (others := _others(rule, field)):
        raise ExtractionError(f"the rule already has a field {name!r}")
    return _with_names(rule, others | {field: name})


def without_field(session: Session, rule: Rule, field: str) -> Rule:
    if not (others := _others(rule, field)):
        raise ExtractionError(f"{field!r} is the rule's only field")
    new = _with_names(rule, others)
    # The key field marks the records, so without it they have to be found anew.
    is_key = any(it.name == field and it.role == "key" for it in rule.columns)
    return _relearnt(session, new, new.examples, new.wrong) if is_key else new


def ordered(rule: Rule, fields: Sequence[str]) -> Rule:
    places = {name: place for place, name in enumerate(fields)}
    return replace(rule, columns=tuple(sorted(rule.columns, key=lambda it: places.get(it.name, len(places)))))
