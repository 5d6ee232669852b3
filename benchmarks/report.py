"""The figures of a run, held against the targets."""

from collections import defaultdict
from statistics import geometric_mean, median

from benchmarks.timing import milliseconds, print_table

DATABASES = ("SQLite", "PostgreSQL")
# A count that the structure table answers is thousands of times as fast, and would swamp a mean.
HIGHEST_RATIO = 100
# Speed against BaseX: the geometric mean, the worst query, and the seconds by which a query may lag instead.
QUERY_TARGETS = {"SQLite": (10, 2, None), "PostgreSQL": (3, 1, 0.0002)}
# Against BaseX: the least load speed, and the greatest size. Those for loading kanji and the manual
# are 1.7 times what release 0.1.0 reached.
LOAD_TARGETS = {
    ("SQLite", "pages"): (1.25, 1.6),
    ("SQLite", "prose"): (1.25, 1.3),
    ("SQLite", "kanji"): (1.7 * 0.32, 1.6),
    ("SQLite", "manual"): (1.7 * 0.39, 1.6),
    ("PostgreSQL", "prose"): (0.7, 3),
}
# The optional parts: a figure, its label, how its values are summed up, and its unit.
OTHER_FIGURES = [
    ("unseen", "A query text not seen before: median extra", median, "ms"),
    ("unseen", "A query text not seen before: worst extra", max, "ms"),
    ("cold", "A query from a new process", max, "ms"),
    ("dialect", "Through SQLAlchemy: extra", max, "ms"),
    ("load growth", "Ten times the data: load", max, "×"),
    ("query growth", "Ten times the data: worst selective query", max, "×"),
    ("adding growth", "Ten times the data: adding one document", max, "×"),
]


class Report:
    def __init__(self):
        self.corpus = ""  # the one being measured
        self.figures = defaultdict(list)  # by figure, system and corpus
        self.problems = []

    def add(self, figure, system, value):
        self.figures[figure, system, self.corpus].append(value)

    def add_query(self, name, seconds):
        """`seconds` is by system, with None where the query failed or gave other rows."""
        for database in DATABASES:
            if database in seconds and "BaseX" in seconds:
                self.add("query", database, (name, seconds[database], seconds["BaseX"]))

    def print(self, corpora):
        pairs = [(database, corpus) for database in DATABASES for corpus in corpora]
        _print_if_any(
            f"Query speed against BaseX, each ratio capped at {HIGHEST_RATIO}",
            ["Database", "Corpus", "Questions", "Geometric mean", "Target", "Worst query", "Target", "Met"],
            [self._query_row(*pair) for pair in pairs if self.figures["query", *pair]],
        )
        _print_if_any(
            "Load speed and size against BaseX",
            ["System", "Corpus", "Seconds", "Speed", "Target", "MB", "Size", "Target", "Met"],
            [
                self._load_row(system, corpus)
                for system in (*DATABASES, "BaseX")
                for corpus in corpora
                if self.figures["load", system, corpus]
            ],
        )
        _print_if_any("Other figures", ["", "System", *corpora], list(self._other_rows(corpora)))
        if self.problems:
            print(
                "\n### Failures and answers that differ\n", *(f"- {line}" for line in self.problems), sep="\n"
            )

    def _query_row(self, database, corpus):
        least_mean, least_ratio, allowed_lag = QUERY_TARGETS[database]
        asked = self.figures["query", database, corpus]
        answered = [(name, ours, theirs) for name, ours, theirs in asked if ours is not None]
        questions = len(asked) if len(answered) == len(asked) else f"{len(answered)} of {len(asked)}"
        if not answered:
            return [database, corpus, questions, "", "", "", "", "no"]
        ratios = {name: min(theirs / ours, HIGHEST_RATIO) for name, ours, theirs in answered}
        mean, worst = geometric_mean(ratios.values()), min(ratios, key=ratios.get)
        too_slow = [
            name
            for name, ours, theirs in answered
            if ratios[name] < least_ratio and not (allowed_lag and ours - theirs <= allowed_lag)
        ]
        met = len(answered) == len(asked) and mean >= least_mean and not too_slow
        return [
            *(
                database,
                corpus,
                questions,
                f"{mean:.2f}×",
                f"{least_mean}×",
                f"{ratios[worst]:.2f}× ({worst})",
            ),
            f"{least_ratio}×" + (f", or within {allowed_lag * 1000:g} ms" if allowed_lag else ""),
            "yes" if met else f"no ({len(too_slow)} too slow)" if too_slow else "no",
        ]

    def _load_row(self, system, corpus):
        (seconds,), (size,) = self.figures["load", system, corpus], self.figures["size", system, corpus]
        shown_seconds, megabytes = f"{seconds:.2f}", f"{size / 1e6:.0f}"
        if system == "BaseX" or not self.figures["load", "BaseX", corpus]:
            return [system, corpus, shown_seconds, "", "", megabytes, "", "", ""]
        speed = self.figures["load", "BaseX", corpus][0] / seconds
        size_ratio = size / self.figures["size", "BaseX", corpus][0]
        speed_target = size_target = met = ""
        if (system, corpus) in LOAD_TARGETS:
            least_speed, greatest_size = LOAD_TARGETS[system, corpus]
            speed_target, size_target = f"≥ {least_speed:.2f}×", f"≤ {greatest_size}×"
            met = "yes" if speed >= least_speed and size_ratio <= greatest_size else "no"
        return [
            *(system, corpus, shown_seconds, f"{speed:.2f}×", speed_target),
            *(megabytes, f"{size_ratio:.2f}×", size_target, met),
        ]

    def _other_rows(self, corpora):
        for figure, label, summary, unit in OTHER_FIGURES:
            for system in (*DATABASES, "BaseX"):
                by_corpus = [self.figures[figure, system, corpus] for corpus in corpora]
                if any(by_corpus):
                    yield [
                        label,
                        system,
                        *(_shown(summary(each), unit) if each else "" for each in by_corpus),
                    ]


def _shown(value, unit):
    return f"{milliseconds(value)} ms" if unit == "ms" else f"{value:.2f}×"


def _print_if_any(title, header, rows):
    if rows:
        print_table(title, header, rows)
