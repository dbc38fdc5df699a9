"""From a file to an aligned head on white: reading, finding the face, the frame and the matte."""
