"""The methods of `image.Image`, by subject. Each class here is one of its bases."""
