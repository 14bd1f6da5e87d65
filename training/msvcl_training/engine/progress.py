"""Tells the person at the terminal, or a log file, how far a run is."""

import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from msvcl_training.engine import processes

Item = TypeVar("Item")

LOG_SECONDS = 30


def say(text: str) -> None:
    if processes.is_leader():
        print(text, flush=True)


def tracked(items: Iterable[Item], title: str, total: int, done: int = 0) -> Iterator[Item]:
    console = Console()
    if console.is_terminal and processes.is_leader():
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as bar:
            yield from bar.track(items, total, completed=done, description=title)
        return
    started = last = time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last > LOG_SECONDS:
            left = timedelta(seconds=round((now - started) / count * (total - done - count)))
            say(f"{title}: {done + count} of {total}, {left} left")
            last = now
    say(f"{title}: {total} done in {timedelta(seconds=round(time.monotonic() - started))}")


def chunked(items: Sequence[Item], title: str, size: int = 16) -> Iterator[Sequence[Item]]:
    """A few items at a time, so that memory does not grow with their number."""
    for place in tracked(range(len(items)), title, len(items)):
        if place % size == 0:
            yield items[place : place + size]
