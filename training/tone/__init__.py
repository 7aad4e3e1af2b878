"""Retrains the model of tone. See docs/tone.md."""
