"""The PC's pictures, video, sound and window."""

USUAL_RATE = 30  # frames a second, where neither a video nor a script says
