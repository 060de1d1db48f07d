"""Shell text in, commands out. `reader.read` is the way in."""
