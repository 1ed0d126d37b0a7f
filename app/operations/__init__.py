"""Looking after an installation: health, metrics, `doctor` and `reindex`."""
