"""The `epistemic` guard: stop the agent from writing down facts that it never saw.

`check` compares the claims in a draft with the evidence in the transcript of the session.
"""
