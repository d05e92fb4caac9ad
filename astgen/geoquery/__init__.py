"""The GeoQuery database, and the denotation of logical forms in it."""
