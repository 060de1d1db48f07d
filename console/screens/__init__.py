"""What screens are built from: the base classes, the dialogs and the keys that switch modes.

`BaseScreen` has the key bar and the guard against stray keys. On it stand `Page`, for a full
screen, and `dialogs.base.Dialog`. The full screens themselves are in `main` and `views`.
A screen reads the gate through `self.state`, and changes things only through `self.controls`.
"""
