"""The PC's pictures, video, sound and window."""
