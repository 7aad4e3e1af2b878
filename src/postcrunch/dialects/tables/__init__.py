"""Tables: CSV, Parquet and flat JSON, all read by their layouts.

    layout + sample -> matching -> binding -> fields -> posts

A layout names the columns that may hold each field. A binding is what that comes to for one file.
`fields` reads the bound cells, of a sheet or of flat records, and `posts` makes the model of them.
"""
