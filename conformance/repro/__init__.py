"""From a failing case to a small one, and to a script that shows its fault without the harness."""
