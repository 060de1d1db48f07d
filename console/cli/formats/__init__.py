"""What the commands print: text, JSON, CSV and progress.

Formatting that a screen also uses is in `render`.
"""
