"""Decide what is allowed: from a call's effects and facts to matches, and from those to a verdict.

`rules.py` is the catalogue, and `conditions.py` has the tests that its rules use. `matching.py`
applies them with the user's config, and `settle.py` turns the matches into a verdict. All of it is
pure: `observe` fetches the facts, and `config` loads the policy.
"""
