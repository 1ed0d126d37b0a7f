"""Named voices, and the speakers in whom they are recognised."""
