"""The client for model APIs, which the judge and the prompt gate share.

It sends text and returns text. What to ask, and what an answer means, is for its callers.
"""
