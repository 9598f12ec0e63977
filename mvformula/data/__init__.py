"""Tables as people have them, read into numbers and levels."""
