"""Ruling within a budget of time and memory, so that no call can hold up another.

`ruler.py` chooses where a call is ruled on. `workers.py` is the gate's end of the worker processes,
and `worker.py` is their own. What a ruling says is decided in `ruling`, not here.
"""
