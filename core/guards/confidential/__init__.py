"""The `confidential` guard, and the pre-push hook that backs it up.

Both keep blocked terms out of repositories. The terms themselves are kept in `redaction`.
"""
