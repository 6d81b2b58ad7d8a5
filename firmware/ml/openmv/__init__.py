"""The runtime inside OpenMV's firmware: how to drive it, and what it can hold and run."""
