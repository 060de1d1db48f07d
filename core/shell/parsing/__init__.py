"""Turn shell text into a syntax tree, or raise `Unreadable`.

Only grammar belongs here. What the words expand to is for `evaluation`.
"""
