"""Auto mode: a model answers the routine asks.

`brief` alone decides what may be sent, `chain` asks the models in turn, and `service` races them
against the person. Talking to a model's API is in `llm`.
"""
