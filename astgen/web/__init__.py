"""`astgen serve`: a JSON API and a playground page over loaded models."""
