"""Answers as HTML: one file for each page. The server and `report` share them."""
