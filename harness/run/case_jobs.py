"""Makes the jobs of a project's cases."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ..check.options import Options
from .cases import CaseSubject
from .job import Job
from .subject import Subject


def jobs_of(subjects: Iterable[Subject], options: Options) -> list[Job]:
    """Make a job of each subject, which knows the jobs of the cases that it builds on. Those must come before it."""
    by_name: defaultdict[str, list[Job]] = defaultdict(list)
    jobs = []
    for subject in subjects:
        job = Job(subject, options)
        if isinstance(subject, CaseSubject):
            job.callees = [callee for name in subject.rests_on for callee in by_name[name]]
        by_name[subject.name].append(job)
        jobs.append(job)
    return jobs
