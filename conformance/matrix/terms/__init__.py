"""The terms in which matrices are declared."""
