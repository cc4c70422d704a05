"""Features derived from outlines, images and gene positions, to gate on and learn from."""
