"""The ways to turn a case down on purpose."""


class InvalidInput(Exception):
    """Paddle rejects these inputs or attributes."""


class Unsupported(Exception):
    """The case is valid in Paddle, but is declined here. The message is the reason."""


class Undefined(Unsupported):
    """The data has no defined result, and an engine cannot check data. So no backend is asked."""

    def __str__(self) -> str:
        return f"{self.args[0]}, so the result is undefined"


class Lacking(Unsupported):
    """The backend lacks what the case needs, whatever the converter. The matrix expects that."""
