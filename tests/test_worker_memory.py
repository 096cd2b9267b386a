"""A worker that has grown gives way to a new one, so a long run's memory stays flat."""

import os

import pytest

from harness.run.pool import Pool
from harness.run.tasks import WORKER
from harness.support.resources import peak_memory

kept = []


class Closable:
    def close(self):
        pass


def conclude(subject, grows):
    """Run in a worker as the last task of a subject."""
    first = peak_memory()
    while grows and peak_memory() <= 2 * first:
        kept.append(b"x" * (16 << 20))
    WORKER._open[subject] = Closable()
    WORKER.close(subject)
    return os.getpid()


@pytest.mark.skipif(not peak_memory(), reason="this system does not tell a process's memory")
def test_a_worker_is_replaced_only_after_it_has_doubled():
    with Pool(1) as pool:
        ids = [pool.submit(conclude, n, n == 2).result() for n in range(5)]
    assert ids[0] == ids[1] == ids[2] != ids[3] == ids[4]
