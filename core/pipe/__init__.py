"""The named pipe between hooks and the gate. docs/pipe.md has the protocol."""
