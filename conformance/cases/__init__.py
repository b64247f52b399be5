"""What a case is, its data, and its file format."""
