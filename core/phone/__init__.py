"""Sending asks to the person's phone through an ntfy server, and hearing their answers.

Start at `link.py`. The link only watches the gate's queue and answers asks in it, so no verdict
waits for the network. It opens no port. It is imported only while the config has a `[phone]`.
"""
