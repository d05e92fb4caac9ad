"""The torch backend: training, GPUs, bfloat16 and pretrained models."""
