"""Carry requests from hooks to the gate, and replies back. docs/pipe.md has the protocol.

A client writes its request to a spool file, rings the gate's FIFO (the bell), and reads frames from
a FIFO of its own. Payloads pass through unread: `agents` makes sense of them. Installed hooks
import `client.py` from this folder, so it must not move, and no module here may have the name of a
standard one.
"""
