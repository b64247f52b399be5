"""A slot may hold a list of tensors, as concat's X does. Each is then named after its place: X.0, X.1."""

from collections.abc import Mapping
from typing import Any


def slot_of(name: str) -> str:
    return name.partition(".")[0]


def grouped(by_name: Mapping[str, Any]) -> dict[str, Any]:
    """By slot. The tensors of a list are taken in the order given."""
    by_slot: dict[str, Any] = {}
    for name, value in by_name.items():
        if name == slot_of(name):
            by_slot[name] = value
        else:
            by_slot.setdefault(slot_of(name), []).append(value)
    return by_slot


def flat(by_slot: Mapping[str, Any]) -> dict[str, Any]:
    """By name."""
    by_name: dict[str, Any] = {}
    for slot, value in by_slot.items():
        is_list = isinstance(value, list)
        by_name |= {f"{slot}.{place}": each for place, each in enumerate(value)} if is_list else {slot: value}
    return by_name
