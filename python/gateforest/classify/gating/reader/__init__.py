"""The gate reader: a small network, trained on simulated splits, that works on arrays alone."""
