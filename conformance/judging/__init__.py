"""From outputs to a status, and from a status to whether it was expected."""
