"""Find circular imports that crash, and fix them safely."""

__version__ = "0.1.0"
