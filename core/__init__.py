"""Everything that decides and records. Nothing here draws or prints."""
