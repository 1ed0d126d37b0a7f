"""Text to English, with Marian or M2M-100 checkpoints under CTranslate2."""
