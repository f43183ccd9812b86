"""Getting trained weights, and running them."""
