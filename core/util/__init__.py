"""Small helpers: files, folders, paths, running git, the clipboard, and numbers for people.

Nothing here knows what a call, a rule or an agent is.
"""
