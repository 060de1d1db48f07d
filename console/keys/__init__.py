"""Key bindings, and the delay that keeps a stray key from approving a call.

What a key does belongs to the screen that binds it.
"""
