"""The `mlcam` command."""
