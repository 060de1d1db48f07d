"""Work out what a call would destroy, and whether git or a snapshot could bring it back.

One inventory serves both the preview and the snapshot, so the two cannot disagree. Nothing here
changes a file.
"""
