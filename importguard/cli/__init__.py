"""Private: the click commands; the only code that prints or exits."""
