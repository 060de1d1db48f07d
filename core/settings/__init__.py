"""The model of every config key, with its type, default and description.

These are plain values. Finding, layering and trusting the files is for `config`.
"""
