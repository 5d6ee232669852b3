"""A window on the bytes that Expat is given."""

from collections.abc import Iterable


class Feed:
    """Positions count from the start of the input. `data` begins at `start`, and is read up to `position`."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = iter(blocks)
        self.data = b""
        self.start = self.position = 0

    @property
    def unread(self) -> int:
        return self.start + len(self.data) - self.position

    def extend(self, keep_from: int) -> bool:
        """Moves the window on, keeping the bytes from this position. False at the end of the input."""
        parts = [self.data[keep_from - self.start :]]
        # An unfinished token is scanned again from its start. Doubling keeps the time for that linear.
        wanted = len(parts[0])
        for block in filter(None, self._blocks):
            parts.append(block)
            wanted -= len(block)
            if wanted <= 0:
                break
        self.data, self.start = b"".join(parts), keep_from
        return len(parts) > 1

    def between(self, start: int, stop: int) -> bytes:
        return self.data[start - self.start : stop - self.start]

    def peek(self, size: int) -> bytes:
        while self.unread < size and self.extend(self.position):
            pass
        return self.between(self.position, self.position + size)
