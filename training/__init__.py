"""Making the gate reader's weights: a simulator of splits, and the training on them."""
