"""The figures of a run, held against the targets."""

from collections import defaultdict
from statistics import geometric_mean, median

from benchmarks.timing import milliseconds, print_table

OURS = ("SQLite", "PostgreSQL")


class Report:
    def __init__(self):
        self.corpus = ""  # the one being measured
        self.figures = defaultdict(lambda: defaultdict(list))  # by figure and system, then by corpus
        self.disagreements = []

    def add(self, figure, system, value):
        self.figures[figure, system][self.corpus].append(value)

    def add_query(self, seconds):
        for system in OURS:
            if system in seconds and "BaseX" in seconds:
                self.add("speed", system, seconds["BaseX"] / seconds[system])
                self.add("lag", system, seconds[system] - seconds["BaseX"])

    def _ratios(self, figure, above, below):
        over, under = self.figures[figure, above], self.figures[figure, below]
        return {corpus: [over[corpus][0] / under[corpus][0]] for corpus in over if corpus in under}

    def _targets(self):
        """Each measure: its name, values by corpus, how they are summed up, its unit and its bound."""
        figures, ratios = self.figures, self._ratios
        for system, speed in zip(OURS, (10, 3), strict=True):
            label = f"Queries on {system}: speed against BaseX, geometric mean"
            yield label, figures["speed", system], geometric_mean, "×", ("≥", speed)
            yield label.replace("geometric mean", "median"), figures["speed", system], median, "×", None
        yield "Queries on SQLite: worst lag behind BaseX", figures["lag", "SQLite"], max, "ms", ("≤", 0.001)
        for system in OURS:
            yield (
                f"Unseen query text on {system}: median extra",
                figures["unseen", system],
                median,
                "ms",
                ("≤", 0.005),
            )
            yield (
                f"Unseen query text on {system}: worst extra",
                figures["unseen", system],
                max,
                "ms",
                ("≤", 0.005),
            )
        yield "Cold process: speed against `basex`", ratios("cold", "BaseX", "SQLite"), min, "×", ("≥", 1)
        yield "Load on SQLite: speed against BaseX", ratios("load", "BaseX", "SQLite"), min, "×", ("≥", 2)
        yield (
            "Load on PostgreSQL: time against SQLite",
            ratios("load", "PostgreSQL", "SQLite"),
            max,
            "×",
            ("≤", 2),
        )
        for system in OURS:
            yield f"Size on {system} against BaseX", ratios("size", system, "BaseX"), max, "×", ("≤", 1)
        for system in OURS:
            tenfold = f"Ten times the data on {system}"
            yield f"{tenfold}: load", figures["load growth", system], max, "×", ("≤", 11)
            yield f"{tenfold}: worst selective query", figures["query growth", system], max, "×", ("≤", 2)
            # "As quick", allowing for the noise of a commit.
            yield f"{tenfold}: adding one document", figures["adding growth", system], max, "×", ("≤", 1.25)
        for system in OURS:
            yield f"SQLAlchemy dialect on {system}: extra", figures["dialect", system], max, "ms", None

    def print(self, corpora):
        for figure, title, scale in [
            ("load", "Load, in seconds", 1),
            ("size", "Size on disk, in MB", 1e6),
            ("cold", "A query from a cold process, in seconds", 1),
        ]:
            rows = [
                [system, *(f"{values[name][0] / scale:.2f}" if name in values else "" for name in corpora)]
                for (kind, system), values in self.figures.items()
                if kind == figure
            ]
            if rows:
                print_table(title, ["", *corpora], rows)
        rows = [_target_row(corpora, *target) for target in self._targets() if target[1]]
        if rows:
            print_table("Targets", ["", *corpora, "All", "Target", "Met"], rows)
        if self.disagreements:
            print("\n### Answers that differ\n", *(f"- {line}" for line in self.disagreements), sep="\n")


def _target_row(corpora, label, values, summary, unit, bound):
    def shown(value):
        return f"{milliseconds(value)} ms" if unit == "ms" else f"{value:.2f}×"

    overall = summary([value for each in values.values() for value in each])
    row = [
        label,
        *(shown(summary(values[name])) if name in values else "" for name in corpora),
        shown(overall),
    ]
    if bound is None:
        return [*row, "", ""]
    sign, limit = bound
    met = overall >= limit if sign == "≥" else overall <= limit
    return [*row, f"{sign} {shown(limit)}", "yes" if met else "no"]
