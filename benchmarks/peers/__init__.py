"""One program for each peer. Each prints its answer as CSV with a header.

A peer is told the layout and reads only the fields that the compared answer needs: no handles,
sentiment, languages or delete notices, all of which postcrunch also reads.
"""
