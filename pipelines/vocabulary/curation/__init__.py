"""The curator's side of the vocabulary: look at it, decide, undo, and compare versions."""
