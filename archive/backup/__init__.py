"""Backups that either stack can write and either can restore."""
