"""A blind rating study: people name the sex, age and race of real and generated faces."""
