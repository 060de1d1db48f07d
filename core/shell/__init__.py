"""Turn a shell line into the commands that it could run. `reader.read` is the way in.

`parsing` builds a syntax tree, and `evaluation` walks it. `runners` and `interpreters` find the
commands that other programs run. `options`, `git`, `find` and `cp` split command lines for every
layer above. What a command does is for `effects` to say. Nothing here runs a command or reads a
file.
"""
