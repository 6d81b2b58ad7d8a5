"""Whether a model fits a board, and why not."""
