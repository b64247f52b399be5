class UsageError(Exception):
    """Bad usage, input or environment. The message names the cause, and the exit status is 2."""
