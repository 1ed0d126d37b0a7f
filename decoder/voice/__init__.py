"""Who is speaking: vectors that tell voices apart, and an estimate of each voice's gender."""
