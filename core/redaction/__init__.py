"""Keep secrets and confidential terms out of the log, model requests and replies.

The guard that blocks a term from reaching a repository is in `guards.confidential`.
"""
