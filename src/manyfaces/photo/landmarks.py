"""What the finder's two networks put out. The recipe that trains them and the code that runs them both read this."""

import numpy as np

from manyfaces.photo.frame import Frame

# The scanner gives a cell for every STRIDE pixels, with five channels: a score, the offset from the cell's
# centre to the face's (in cells), and the vector from the eyes to the mouth (in units of SCAN_DROP pixels).
STRIDE = 8
SCAN_DROP = 11.0

# The refiner sees one face in this frame. It gives a score, a pose and the points, in that order.
CLOSE_UP = Frame(0.5 + 0.36j, 0.5 + 0.64j)
SCORE, POSE, POINTS = 0, slice(1, 4), slice(4, None)
POSE_UNITS = (30.0, 20.0, 1.0)  # yaw and pitch in degrees, then smile
POINT_UNIT = 0.1  # of the frame's side, measured from its centre

# Points: between the eyes, between the mouth corners, 9 down the middle of the face, 14 on the image's left,
# and their 14 mirror images.
POINT_COUNT = 39
BRIDGE = 3  # the top of the nose
MIRRORED = np.r_[0:11, 25:39, 11:25]
