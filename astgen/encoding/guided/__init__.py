"""The encoding of grammars, requests and derivations for the schema-guided network."""
