"""Small helpers: files, folders, paths, projects, git, the clipboard, HTTP, and text for people.

Nothing here knows of a rule, a feature or any one agent.
"""
