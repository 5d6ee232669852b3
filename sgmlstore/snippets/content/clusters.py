"""Stage 2: passages that stand near each other in the tree form a cluster."""

from collections.abc import Sequence
from math import sqrt


def cluster_starts(gaps: Sequence[int]) -> list[int]:
    """The first passage of each cluster, given the tree distance from each passage to the next.

    N passages are cut into about √N runs at the widest gaps. Among equal gaps the cuts are spread
    evenly, so a flat list of paragraphs gives runs of one size.
    """
    wanted = round(sqrt(len(gaps) + 1)) - 1
    if not wanted:
        return [0]
    narrowest = sorted(gaps)[-wanted]
    cuts = [after for after, gap in enumerate(gaps, 1) if gap > narrowest]
    tied = [after for after, gap in enumerate(gaps, 1) if gap == narrowest]
    missing = wanted - len(cuts)
    cuts += [tied[len(tied) * each // (missing + 1)] for each in range(1, missing + 1)]
    return [0, *sorted(cuts)]
