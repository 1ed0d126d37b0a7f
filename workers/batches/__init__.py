"""Reads what comes with a batch's files: manifests, sidecars and ZIP archives."""
