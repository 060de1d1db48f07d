"""Everything that a person sees: the Textual console and the `bouncer` command.

From the top down: `cli`, `run`, `app`, `main`, `views`, `screens`, then `preferences`, `terminal`
and `widgets`, then `keys`, `render` and `themes`. A part imports only those below it.
Nothing here decides a call: that is in `core`.
"""
