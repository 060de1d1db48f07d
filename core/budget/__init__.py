"""Ruling within a budget of time and memory, so that no call can hold up another.

`limits.py` has the budget, and `ruler.py` chooses where a call is ruled on. `workers.py` is the
gate's end of the worker processes, and `worker.py` is their own. What a ruling says is not here.
"""
