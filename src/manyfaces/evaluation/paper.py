"""What the 24-GAN paper reports, to stand beside our figures."""

CAVEAT = (
    "The paper's figures come from its own data, its own judge (a retrained VGG-Face) and Inception features, "
    "so they give context and are not a like-for-like comparison."
)

# Table 1: L_homo and L_hetero, on 20 latents.
PAIRS = {
    ("male", "female"): (103.14, 157.54),
    ("young", "middle-aged"): (194.49, 203.21),
    ("middle-aged", "old"): (74.23, 131.89),
    ("young", "old"): (221.35, 227.05),
    ("white", "asian"): (138.56, 159.15),
    ("black", "asian"): (127.31, 168.38),
    ("asian", "indian"): (95.27, 157.25),
    ("white", "black"): (131.65, 139.62),
    ("white", "indian"): (87.05, 121.46),
    ("black", "indian"): (91.74, 132.14),
}

# Table 8: the mean distance within a latent, for the paper and for StyleCLIP, each from the first group and back.
CHANGES = {
    ("male", "female"): ((96.31, 97.41), (201.34, 104.26)),
    ("white", "asian"): ((124.15, 123.84), (129.37, 137.09)),
    ("middle-aged", "old"): ((59.84, 58.91), (135.37, 187.31)),
}

# Tables 2 to 4: each group's recognition in generated and in real faces.
GROUPS = {
    "male": (0.78, 0.95),
    "female": (0.72, 0.93),
    "young": (0.68, 0.74),
    "middle-aged": (0.84, 0.9),
    "old": (0.74, 0.88),
    "asian": (0.78, 0.83),
    "white": (0.81, 0.84),
    "black": (0.76, 0.8),
    "indian": (0.67, 0.78),
}
REAL = {"sex": 0.94, "age": 0.84, "race": 0.81}  # the means of the groups above

# Table 2: recognition of sex in each cell, from young to old. Tables 3 and 4 print the same values for age and race.
_CELLS = {
    ("male", "asian"): (0.7, 0.95, 0.8),
    ("male", "white"): (0.75, 0.9, 0.85),
    ("male", "black"): (0.7, 0.9, 0.75),
    ("male", "indian"): (0.65, 0.75, 0.7),
    ("female", "asian"): (0.7, 0.85, 0.7),
    ("female", "white"): (0.7, 0.85, 0.8),
    ("female", "black"): (0.72, 0.8, 0.7),
    ("female", "indian"): (0.55, 0.7, 0.65),
}
CELLS = {
    f"{sex}_{age}_{race}": share
    for (sex, race), shares in _CELLS.items()
    for age, share in zip(("young", "middle-aged", "old"), shares, strict=True)
}

# Table 6, with and without the auxiliary discriminator.
RECOGNITION = {"sex": 0.76, "age": 0.75, "race": 0.76}
WITHOUT_AUXILIARY = {"sex": 0.62, "age": 0.48, "race": 0.56}

# Table 7.
PEERS = {
    "TediGAN": {"male": 0.77, "female": 0.71, "young": 0.59, "old": 0.6, "asian": 0.53, "indian": 0.55},
    "StyleCLIP": {"male": 0.74, "female": 0.75, "young": 0.63, "old": 0.62, "asian": 0.66, "indian": 0.57},
}
