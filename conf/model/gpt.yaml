# Trains on facts alone.
name: gpt
