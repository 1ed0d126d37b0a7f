"""The stages that process an item, and the runners that drive them."""
