"""`mlcam bench`: the instructions and memory of one inference on an emulated CPU."""
