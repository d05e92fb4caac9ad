"""A typed, compositional generator of pandas requests and their code. Its data is in datasets/frames."""

from astgen.augmentation.frames.pairs import generate_frame_pairs

__all__ = ["generate_frame_pairs"]
