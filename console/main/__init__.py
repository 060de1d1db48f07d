"""The main screen: the queue, the selected call, and the keys that answer it.

Its regions are drawn by `widgets`. The other full screens are in `views`.
"""
