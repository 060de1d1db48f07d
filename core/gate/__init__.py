"""The running gate: it takes each request from the pipe to its reply.

`service` builds the parts, `dispatch` handles one request, and `gate` decides one tool call.
`controls` is all that a person can do to a running gate. Rules and features live elsewhere.
"""
