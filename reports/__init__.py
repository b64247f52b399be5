"""The results format, and everything that reads it."""
