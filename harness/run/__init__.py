"""Getting the work done: what to run, the processes that run it, and the order of it all."""
