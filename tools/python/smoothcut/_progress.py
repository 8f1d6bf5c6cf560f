"""A progress bar of plain text, which terminals and notebooks both redraw after a carriage return."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ._libraries import is_instance

_WIDTH = 24
_LOG_SECONDS = 5


class _Bar:
    def __init__(self) -> None:
        self.stream = sys.stderr
        self.redraws = self.stream.isatty() or is_instance(self.stream, "ipykernel.iostream", "OutStream")
        self.length = 0
        self.logged = time.monotonic()

    def __call__(self, stage: str, done: int, total: int, loss: float | None) -> None:
        line = f"{stage:<12}"
        if total > 1:
            line += f" [{'#' * min(_WIDTH * done // total, _WIDTH):.<{_WIDTH}}] {done}/{total}"
        if loss is not None:
            line += f"  loss {loss:.5g}"
        if self.redraws:
            self.draw(line)
        elif time.monotonic() - self.logged >= _LOG_SECONDS:
            self.logged = time.monotonic()
            print(line, file=self.stream, flush=True)

    def draw(self, line: str) -> None:
        print(f"\r{line:<{self.length}}", end="" if line else "\r", file=self.stream, flush=True)
        self.length = len(line)


@contextmanager
def progress_bar(verbose: bool) -> Iterator[_Bar | None]:
    bar = _Bar() if verbose else None
    try:
        yield bar
    finally:
        if bar is not None and bar.length:
            bar.draw("")
