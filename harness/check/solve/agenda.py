"""Decides what the search does next."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import count
from typing import Generic, TypeVar

Task = TypeVar("Task")

_HEAD_START = 4.0
"""The work that each topic is taken to have had already, so that weights order the topics that have had none."""


class Agenda(Generic[Task]):
    """Shares work fairly among topics, such as the directions of branches.

    The next task is from the topic that has had the least work for its weight. So a branch inside a loop, or one whose
    queries are hard, cannot starve the others. The order depends only on the calls that have been made.
    """

    def __init__(self, weight_of: Callable[[Hashable], float]) -> None:
        """A topic's weight may fall at any time. If one rises, call `reweigh`."""
        self._weight_of = weight_of
        self._tasks: dict[Hashable, list[tuple[int, int, Task]]] = {}
        self._spent: defaultdict[Hashable, float] = defaultdict(float)
        self._topics: list[tuple[float, int, Hashable]] = []
        self._ticket = count()
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Task]:
        return (task for tasks in self._tasks.values() for _, _, task in sorted(tasks))

    def add(self, topic: Hashable, task: Task, rank: int = 0) -> None:
        """Add a task. Within a topic, lower ranks come first, and then older tasks."""
        if topic not in self._tasks:
            self._tasks[topic] = []
            heapq.heappush(self._topics, (self._standing(topic), next(self._ticket), topic))
        heapq.heappush(self._tasks[topic], (rank, next(self._ticket), task))
        self._size += 1

    def charge(self, topic: Hashable, work: float) -> None:
        """Note work that a topic has had."""
        self._spent[topic] += work

    def reweigh(self) -> None:
        """Order the topics anew, after some weights have risen."""
        self._topics = sorted((self._standing(topic), ticket, topic) for _, ticket, topic in self._topics)

    def take(self) -> tuple[Hashable, Task]:
        """Remove the next task, and return it with its topic. There must be one."""
        while True:
            standing, _, topic = self._topics[0]
            if standing >= self._standing(topic):
                break
            heapq.heapreplace(self._topics, (self._standing(topic), next(self._ticket), topic))
        _, _, task = heapq.heappop(self._tasks[topic])
        self._size -= 1
        if not self._tasks[topic]:
            del self._tasks[topic]
            heapq.heappop(self._topics)
        return topic, task

    def _standing(self, topic: Hashable) -> float:
        return (self._spent[topic] + _HEAD_START) / self._weight_of(topic)
