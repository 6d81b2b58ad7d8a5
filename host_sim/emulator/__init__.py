"""One run of one board: its modules, volumes, heap, clock and sensor."""
