"""What the commands that prepare for a board, or talk to one, have in common."""
