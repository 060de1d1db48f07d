"""The full screens that open over the main one, one to a module. `registry` lists them.

The main screen is in `main`, and the small screens are in `screens.dialogs`.
"""
