"""Speech to words and to English, whichever engine runs the model."""
