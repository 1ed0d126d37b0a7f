"""Templates, styles and scripts, served as they are."""
