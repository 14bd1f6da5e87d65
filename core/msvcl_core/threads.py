"""Work on files that runs ahead of whoever needs it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 8)


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2 * THREADS
) -> Iterator[Result]:
    """Like `map`, in threads. Unlike an executor's, it holds only `ahead` results, so memory stays flat."""
    with ThreadPoolExecutor(THREADS) as pool:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
