"""Turn values into safe, styled text for both the screens and the commands.

Nothing here handles a key or changes any state.
"""
