"""Written text, from documents or from the screen, made into segments."""
