"""Front ends: each turns one conditioned clip into an array of a fixed shape."""
