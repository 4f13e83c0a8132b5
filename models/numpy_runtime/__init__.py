"""The shipped model in NumPy, so that `infer` starts without importing torch."""
