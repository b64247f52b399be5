"""Fresh cases for a time budget, and a file of those that fail."""
