"""What each Paddle op means: its attributes, what it rejects, its output and its accuracy rule."""
