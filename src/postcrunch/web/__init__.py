"""The server behind `postcrunch serve`: a thin skin over the library and the pages."""
