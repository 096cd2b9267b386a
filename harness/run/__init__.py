"""Gets the checking done: what to run, the processes that run it, and the order of it all.

A *subject* (subject.py) is one thing to check, and cases.py makes subjects of a project's cases. A *job* (job.py) takes
one subject to its result, by handing *tasks* (tasks.py) to the workers of a pool or a cluster.
"""
