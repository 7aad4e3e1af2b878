"""The served pages, a file for each. routes.py lists them."""
