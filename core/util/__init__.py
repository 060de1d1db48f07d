"""Small helpers: files, folders, paths, projects, git, the clipboard, and numbers for people.

Nothing here knows of a rule, a feature or any one agent.
"""
