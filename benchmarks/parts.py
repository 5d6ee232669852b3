"""The measurements. Each prints its table and adds its figures to the report."""

import subprocess
from functools import partial
from statistics import fmean, median

from sqlalchemy import create_engine, text

from benchmarks.answers import difference, essence
from benchmarks.report import OURS
from benchmarks.timing import milliseconds, print_table, timed, typical
from sgmlstore import Error


def queries(systems, questions, budget, report):
    rows = []
    for question in questions:
        seconds, answers = {}, {}
        try:
            for system in systems:
                check = partial(_compare, system, question, answers, report)
                seconds[system.title] = _ask(system, question, budget, check)
        except Error as error:
            report.disagreements.append(f"{report.corpus}, {question.kind}: {system.title} failed: {error}")
            continue
        report.add_query(seconds)
        count = round(fmean(answer.total() for _, answer in answers.values()))
        ratios = [f"{seconds['BaseX'] / seconds[title]:.1f}" for title in _compared(seconds)]
        rows.append([question.kind, f"{count:,}", *map(milliseconds, seconds.values()), *ratios])
    titles = [system.title for system in systems]
    header = ["Query", "Rows", *titles, *(f"BaseX ÷ {title}" for title in _compared(titles))]
    print_table(f"{systems[0].corpus.name}: milliseconds a query", header, rows)


def _compared(titles):
    return [title for title in titles if title in OURS and "BaseX" in titles]


def _ask(system, question, budget, check):
    calls = [system.call(question, value) for value in question.values]
    first_times = []
    for value, call in zip(question.values, calls, strict=True):
        seconds, rows = timed(call)
        check(value, essence(rows, question.markup))
        first_times.append(seconds)
        if system.title == "xpath()":  # parsing every document again is nearly all of its time
            break
    return typical(calls, budget) if system.title in (*OURS, "BaseX") else fmean(first_times)


def _compare(system, question, answers, report, value, answer):
    title, expected = answers.setdefault(value, (system.title, answer))
    if answer != expected:
        place = f"{system.corpus.name}, {question.kind}, {value!r}, {title} and {system.title}"
        report.disagreements.append(f"{place}: {difference(expected, answer)}")


def unseen(system, questions, report):
    """A new alias makes a new query, which no cache of texts or of trees has met."""
    rows = []
    for at, question in enumerate(questions):
        params = question.params(question.values[0])
        system.call(question, question.values[0])()
        extras = []
        for number in range(3):
            dql = question.dql.replace(" FROM ", f" AS unseen{at}_{number} FROM ", 1)

            def call(dql=dql, params=params):
                return system.store.query(dql, params, elements="text").all()

            extras.append(timed(call)[0] - timed(call)[0])
        report.add("unseen", system.title, median(extras))
        rows.append([question.kind, milliseconds(median(extras))])
    print_table(f"{system.corpus.name}, {system.title}: a text not seen before", ["Query", "More ms"], rows)


def cold(system, question, report):
    command, environment = system.command(question, question.values[0])
    run = partial(subprocess.run, command, env=environment, check=True, capture_output=True)
    report.add("cold", system.title, median(timed(run)[0] for _ in range(3)))


def dialect(system, question, budget, report):
    """What SQLAlchemy adds to a quick query."""
    engine = create_engine(system.dialect_url)
    statement = text(question.dql)
    with engine.connect() as connection:

        def call(params):
            return connection.execute(statement, params).all()

        through = [partial(call, question.params(value)) for value in question.values]
        direct = [system.call(question, value) for value in question.values]
        for warming in (*through, *direct):
            warming()
        extra = typical(through, budget) - typical(direct, budget)
    engine.dispose()
    report.add("dialect", system.title, extra)


def growth(large, small, large_load, budget, report):
    """The whole corpus against a tenth of it."""
    plan = large.corpus.growth
    small.clear()
    small_load = timed(partial(small.load, plan.tenth()))[0]
    small.open()
    small_times, large_times = (
        _with_one_more(small.store, plan, budget),
        _with_one_more(large.store, plan, budget),
    )
    small.close()
    small.clear()
    rows = []
    figures = ["load growth", "adding growth", *["query growth"] * len(plan.queries)]
    labels = ["load", "adding one document", *(f"`{dql}`" for dql in plan.queries)]
    for figure, label, less, more in zip(
        figures, labels, [small_load, *small_times], [large_load, *large_times], strict=True
    ):
        report.add(figure, large.title, more / less)
        rows.append([label, milliseconds(less), milliseconds(more), f"{more / less:.2f}"])
    title = f"{large.corpus.name}, {large.title}: ten times the data, in milliseconds"
    print_table(title, ["", "A tenth", "All", "Ratio"], rows)


def _with_one_more(store, plan, budget):
    """The time to add a document, then that of each query that matches only the added ones."""
    names = [f"added-{number}.xml" for number in range(7)]
    adding = [timed(partial(store.load, plan.document.encode(), name=name))[0] for name in names]
    try:
        calls = [lambda dql=dql: store.query(dql, elements="text").all() for dql in plan.queries]
        if any(len(call()) != len(names) for call in calls):
            raise RuntimeError("a query did not find exactly the added documents")
        return [median(adding), *(typical([call], budget / 2) for call in calls)]
    finally:
        store.delete(*names)
