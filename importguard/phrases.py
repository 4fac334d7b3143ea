"""Private: small pieces of English that messages share."""

from collections.abc import Iterable

UNDECIDED = "could not decide whether it crashes"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], most: int = 3, quote: str = "`") -> str:
    """Such as "`a`, `b` and 2 more"."""
    words = [f"{quote}{item}{quote}" for item in dict.fromkeys(items)]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)
