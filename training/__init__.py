"""Backbones, models, training loops and metrics, on tensors and plain values."""
