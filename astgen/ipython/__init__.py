"""The IPython extension: `%load_ext astgen`, then `%astgen REQUEST`."""
