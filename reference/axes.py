from reference.errors import InvalidInput


def normalize_axis(axis: int, rank: int) -> int:
    """Count a negative axis from the end. Paddle gives a 0-D tensor the axes 0 and -1."""
    rank = max(rank, 1)
    if not -rank <= axis < rank:
        raise InvalidInput(f"axis {axis} is outside [{-rank}, {rank})")
    return axis % rank
