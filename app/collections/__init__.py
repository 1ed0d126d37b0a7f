"""Collections of items and clips, and the reports made of them."""
