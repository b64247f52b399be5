"""Mistakes in the converters of constants that no change of an attribute stands for."""

from tests.converters.mutants import VALUES, Mutant

MUTANTS = [
    Mutant(
        "constants-infinity_spread_as_a_constant",
        {"return is_spread and": "return False and"},
        "fill_constant-fill_neginf fp32",
        VALUES,
    ),
]
