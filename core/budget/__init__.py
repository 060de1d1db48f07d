"""Work on outside text within a budget of time and memory, so that no call can hold up another.

`cpu_timer.py` interrupts work in this process. `workers.py` is the gate's end of the worker
processes, and `worker.py` is their own. `jobs.py` chooses between the two.
"""
