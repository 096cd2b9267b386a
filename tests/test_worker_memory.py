"""A worker that has grown gives way to a new one, so a long run's memory stays flat."""

import os
from io import StringIO
from unittest.mock import patch

import pytest

from harness.run import tasks
from harness.run.pool import Pool
from harness.support.resources import peak_memory


def conclude(subject, grows):
    """Run in a worker as the only task of a subject, whose comparison need only close."""
    with patch.object(tasks, "open_comparison", lambda subject: StringIO()):
        tasks.WORKER.comparison(subject)
    if grows:
        assert b"x" * (peak_memory() + tasks.MOST_GROWTH)
    tasks.WORKER.close(subject)
    return os.getpid()


@pytest.mark.skipif(not peak_memory(), reason="this system does not tell a process's memory")
def test_a_worker_is_replaced_only_after_it_has_grown():
    with Pool(1) as pool:
        ids = [pool.submit(conclude, n, n == 2).result() for n in range(5)]
    assert ids[0] == ids[1] == ids[2] != ids[3] == ids[4]
