"""The modules to which a script gives its frames: screens, and video files."""
