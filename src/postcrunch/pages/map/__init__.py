"""The map: counts drawn as SVG over the atlas that ships with the package."""
