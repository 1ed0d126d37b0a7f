"""Whisper as 8-bit ONNX Runtime graphs, decoded in one batch across all callers."""
