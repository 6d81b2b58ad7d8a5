"""What is fuzzed: each makes damaged inputs of one kind, and gives them to their readers."""
