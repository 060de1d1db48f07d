"""The policy that users shape: its keys, its files, and how they are layered and trusted."""
