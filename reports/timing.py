"""The matrix's cases that exist to be timed. They are dear to build, so most runs leave them out."""

TIMED = "timed"
"""Ends the shape part of their ids."""


def is_only_for_timing(case_id: str) -> bool:
    return "-static-" in case_id and f"_{TIMED}-" in case_id.replace(".opt-", "-")
