"""From captions and corrections to data that a new model can be trained on."""
