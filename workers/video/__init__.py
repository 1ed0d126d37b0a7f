"""Shots, key frames, and the text that a video shows."""
