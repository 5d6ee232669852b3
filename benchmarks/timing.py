"""Clocks, and the Markdown that their readings go into."""

from statistics import fmean, median
from time import perf_counter

MOST_ROUNDS = 300


def timed(call):
    """The seconds that a call takes, and its result."""
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def typical(calls, budget):
    """The mean over the calls of each one's median, taking them in turn until the budget is spent."""
    rounds, deadline = [], perf_counter() + budget
    while not rounds or (perf_counter() < deadline and len(rounds) < MOST_ROUNDS):
        rounds.append([timed(call)[0] for call in calls])
    return fmean(map(median, zip(*rounds, strict=True)))


def milliseconds(seconds):
    return f"{seconds * 1000:,.{2 if abs(seconds) < 0.01 else 1 if abs(seconds) < 0.1 else 0}f}"


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
