"""From each op's record, which says what can vary, to the cases of the matrix."""
