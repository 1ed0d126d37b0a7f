"""Speakers, and the voices that they are recognised as."""
