"""The network, written once over the operations of `Backend`, and its NumPy and torch backends."""
