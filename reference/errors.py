"""The two ways to turn a case down on purpose."""


class InvalidInput(Exception):
    """Paddle rejects these inputs or attributes."""


class Unsupported(Exception):
    """The case is valid in Paddle, but is declined here. The message is the reason."""
