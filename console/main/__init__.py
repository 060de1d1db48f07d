"""The main screen: the board, what is selected on it, and the keys that act on that.

`selection` holds what is selected, `layout` and `panes` show it, `board_page` follows the gate and
moves it, and `screen` acts on it. Its regions are drawn by `widgets`. The other full screens are
in `views`.
"""
