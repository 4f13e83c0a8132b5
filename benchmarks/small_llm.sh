#!/usr/bin/env bash
# A few items of every suite, for a model small enough for a CPU. Arguments choose the model:
#   bash benchmarks/small_llm.sh llm=local llm.model=HuggingFaceTB/SmolLM2-135M-Instruct
set -euo pipefail
given=("$@")
run() { reanalogy evaluate llm.max_tokens=96 "$@" "${given[@]}"; }

run suite=reanalogy data=pypi n_facts=5 limit=8
run suite=flore suite.normal=plain suite.swapped=plain limit=4
run suite=solver_learner 'suite.tasks=[arithmetic_base10,cipher_caesar]' limit=2
run suite=symbolic suite.tasks=mapping suite.shots=0 limit=2
