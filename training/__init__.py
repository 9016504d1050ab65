"""Backbones, models, training loops and metrics, on tensors and plain values."""

import os

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # The hub's client reads this when it is imported.
