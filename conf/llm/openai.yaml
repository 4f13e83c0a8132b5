# OpenAI, or any server that speaks its protocol, such as vLLM or Ollama.
name: openai
model: ???  # the server's name for it, or a list
base_url: null  # as in http://localhost:8000/v1; null is OPENAI_BASE_URL, or else OpenAI
api_key_env: null  # the variable with this server's key; null is OPENAI_API_KEY for OpenAI, and no key for others
system_prompt: null
temperature: 0.0  # null leaves it to the server
max_tokens: ${oc.select:suite.max_tokens,4096}  # in a reply, reasoning included
token_budget: null  # stop once this launch has spent so many prompt and reply tokens
extra_body: {}  # more fields for each request, as in +llm.extra_body.reasoning_effort=low
concurrency: 8
retries: 5
timeout: 600  # seconds for one attempt, from connecting to the last byte
