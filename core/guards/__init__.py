"""Guards: checks on what the agent writes and how it works, which no mode lifts.

Each guard is a module with a `NAME` and a pure `check`. `observe` fetches the facts that they need,
`review` runs them, and `service` keeps what they remember. Rules on what a command destroys are in
`policy`.
"""
