"""Synthesizes training pairs for any grammar from a few pairs, the lexicon and the grammar itself."""

from astgen.augmentation.synthesis.sampler import synthesize_pairs

__all__ = ["synthesize_pairs"]
