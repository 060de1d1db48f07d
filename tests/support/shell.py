"""Tables of shell lines, each with what the reader should find in it."""


def table(text):
    rows = [row.strip().replace("⏎", "\n") for row in text.strip().splitlines()]
    return [tuple(part.strip() for part in row.split("→")) if "→" in row else row for row in rows]
