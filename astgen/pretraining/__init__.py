"""The corpus on which the base model is pretrained: many small grammars, each with a few pairs."""
