"""The emulator: stand-ins for what a camera's firmware provides."""
