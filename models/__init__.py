"""The networks: backbones, their optimizer and Lightning module, and decoding from them."""
