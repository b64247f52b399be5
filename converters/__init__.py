"""Paddle ops as TensorRT layers."""
