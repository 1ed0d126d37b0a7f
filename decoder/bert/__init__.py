"""BERT encoders in 8 bits: one finds names, and one gives texts their meaning as vectors."""
