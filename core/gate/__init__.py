"""The running gate: it takes each request from the pipe to its reply.

`running` opens a gate from the parts in `services`. `dispatch` handles one request, and `gate`
decides one tool call. The console reads through `state` and acts through `controls`. Rules and
features live elsewhere.
"""
