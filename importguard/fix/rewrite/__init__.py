"""Carry out a `FileEdit` on a file's bytes. Importing this package loads libcst, which is slow."""

from importguard.fix.rewrite.editor import rewrite

__all__ = ["rewrite"]
