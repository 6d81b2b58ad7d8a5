"""The kinds of step, a module for each blob. `tools/generate_steps.py` writes them."""
