"""`bouncer doctor`: check that bouncer, as installed on this machine, really guards each agent.

`checkup.py` runs the checks in order. A canary is a harmless call that the gate always denies,
which shows that a hook reaches it. What is particular to one agent belongs in its adapter.
"""
