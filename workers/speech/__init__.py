"""What the transcribe and translate stages share."""
