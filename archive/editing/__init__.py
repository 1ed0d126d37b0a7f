"""What people change in an item. Each change has a history, and outlasts any rerun."""
