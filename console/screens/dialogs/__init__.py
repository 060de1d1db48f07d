"""The dialogs that open over a screen.

A dialog returns what the person chose. The screen that opened it acts on that.
"""
