"""Walk a syntax tree as bash would, and list the commands that it may run.

Variables, loops, functions and `cd` are followed as far as the text allows. Nothing is run.
"""
