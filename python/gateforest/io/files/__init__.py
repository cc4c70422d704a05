"""Files as users have them."""
