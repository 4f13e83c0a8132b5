# A transformers model in this process, on CUDA when there is a GPU.
name: local
model: ???  # a name on the Hugging Face hub, or a folder
temperature: 0.0
max_tokens: 1024  # in a reply
batch_size: 8
