"""An item's text as files for other programs."""
