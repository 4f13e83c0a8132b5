"""The frozen benchmark in other evaluation harnesses. Each needs its own optional extra."""
