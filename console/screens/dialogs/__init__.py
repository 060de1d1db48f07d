"""The dialogs that open over a page.

A dialog finishes its own work, through `Controls` or a callback that it was given, so the key that
opened it never waits for it. Full screens are in `views`.
"""
