"""Whose conversion is under test: a route turns a case into a TensorRT network."""
