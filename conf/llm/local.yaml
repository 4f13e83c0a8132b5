# A transformers model in this process, on CUDA when there is a GPU.
name: local
model: ???  # a name on the Hugging Face hub, or a folder; or a list, run one at a time
system_prompt: null
thinking: null  # true or false, for a chat template with that switch; null is its default
temperature: 0.0
max_tokens: ${oc.select:suite.max_tokens,1024}  # in a reply, reasoning included
token_budget: null  # stop once this launch has spent so many prompt and reply tokens
batch_size: 8
