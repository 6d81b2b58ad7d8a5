"""What goes on a board, and the steps that put it there."""
