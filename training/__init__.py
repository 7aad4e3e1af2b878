"""Retrains the tagger that ships: `python -m training DATA_FOLDER`. See docs/tagger.md."""
