"""Data augmentation: recombination and idiom expansion."""
