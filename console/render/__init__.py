"""Turn values into safe, styled text for both the screens and the commands.

`text` makes outside text safe, `tones` says what each colour means, and `lines` and `listing` hold
the two kinds of styled line. Nothing here handles a key or changes any state.
"""
