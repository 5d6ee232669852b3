"""The measurements. Each prints its table and adds its figures to the report."""

import subprocess
from functools import partial
from statistics import fmean, median

from sqlalchemy import create_engine, text

from benchmarks.answers import difference
from benchmarks.timing import milliseconds, print_table, timed, typical
from sgmlstore import Error


def queries(systems, questions, budget, report):
    """Each system's answers are held against those of the first, which is BaseX if it takes part."""
    titles = [system.title for system in systems]
    compared = titles[1:] if titles[0] == "BaseX" else []
    rows = []
    for question in questions:
        seconds, answers = dict.fromkeys(titles), {}
        for system in systems:
            place = f"{report.corpus}, {question.name}, {system.title}"
            try:
                time, answers[system.title] = system.ask(question, budget)
            except Error as error:
                report.problems.append(f"{place} failed: {str(error).splitlines()[0]}")
                continue
            first = next(iter(answers))
            differences = [
                f"{place}, for {value!r}, against {first}: {difference(answer, expected)}"
                for value, answer, expected in zip(
                    question.values, answers[system.title], answers[first], strict=True
                )
                if answer != expected
            ]
            report.problems += differences
            seconds[system.title] = None if differences else time
        report.add_query(question.name, seconds)
        row_count = fmean(answer.total() for answer in next(iter(answers.values()))) if answers else 0
        times = [milliseconds(time) if time else "failed" for time in seconds.values()]
        ratios = [f"{seconds['BaseX'] / seconds[title]:.1f}" if seconds[title] else "" for title in compared]
        rows.append([question.name, f"{row_count:,.0f}", *times, *ratios])
    header = ["Question", "Rows", *titles, *(f"BaseX ÷ {title}" for title in compared)]
    print_table(f"{report.corpus}: milliseconds a query", header, rows)


def unseen(system, questions, report):
    """What compiling costs. A new alias makes a query that no cache has seen."""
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
        rows.append([question.name, milliseconds(median(extras))])
    print_table(f"{system.corpus.name}, {system.title}: a text not seen before", ["Query", "More ms"], rows)


def cold(system, question, report):
    """A quick query from the command line, with the start of the process."""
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
