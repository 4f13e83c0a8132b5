"""The shipped model in NumPy, so that `infer` starts without importing torch.

lfm2.py is the forward pass, and cache.py its key-value cache.
"""
