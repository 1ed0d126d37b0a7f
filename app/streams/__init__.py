"""Live sources and the microphone."""
