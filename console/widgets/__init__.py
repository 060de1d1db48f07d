"""The parts that screens are made of: the header, the key bar, panes and lists.

A widget draws what it is given, and posts a message about what the person does in it. It never
acts on the gate, and knows no screen.
"""
