"""Signing in, and the gate that every request passes."""
