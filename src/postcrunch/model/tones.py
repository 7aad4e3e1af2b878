"""A post's tone: the columns that are computed from its text when they are asked for."""

TONES = ("negative", "neutral", "positive")
STEPS = 1000  # a score is a whole number of these in 1
CUT = 400  # a score this far from 0 is no longer neutral
