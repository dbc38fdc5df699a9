"""What manyfaces writes: marked image files and labelled sheets."""
