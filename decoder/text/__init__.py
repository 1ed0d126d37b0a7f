"""Text to English, with Marian, M2M-100 or T5 checkpoints under CTranslate2."""
