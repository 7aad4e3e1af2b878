"""What every page stands on: its address, its questions, the kinds of card, and their HTML."""
