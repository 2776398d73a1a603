"""C's types and the typed tree, and the questions that later stages ask of them."""
