"""Models that rescore finished hypotheses. Each implements `astgen.search.results.Rescorer`."""
