PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

PAPER ?= runs/reproduce
OUT ?= runs
NODE_PYTHON ?= 3.12
NODE_ARCH ?= x86_64

.PHONY: install demo test test-integration test-slurm lint wheels install-offline gpu-corpora gpu-check reproduce

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

demo: install
	$(BIN)/python train.py experiment=demo run_dir=$(DEMO)
	$(BIN)/python evaluate.py "checkpoint=[$(DEMO),shipped]" n_rules=200 \
		"top_k=[2,18]" "n_facts=[2,5,8]" run_dir=$(DEMO)/test

PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test: install
	$(PYTEST) --ignore tests/integration

# Whatever starts a process, downloads a model or is slow.
test-integration: install
	$(PYTEST) -m "integration or slow or hub" --ignore tests/integration/test_slurm.py

# These start one real scheduler on loopback, as root, and share it.
test-slurm: install
	$(BIN)/python -m pytest tests/integration/test_slurm.py

# models/ installs as reanalogy.models, which mypy and import-linter must find in that place.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typing/reanalogy
	ln -sfn ../../../models build/typing/reanalogy/models
	$(BIN)/mypy -p reanalogy -p reanalogy.models
	$(BIN)/mypy train.py evaluate.py
	rm -rf build/layers && mkdir build/layers
	cp -R reanalogy build/layers/ && cp -R models build/layers/reanalogy/
	cd build/layers && $(abspath $(BIN))/lint-imports --no-cache ../../pyproject.toml

# For a Linux node with no network. The last two are published only as source.
wheels:
	rm -rf wheels
	$(PYTHON) -m pip download --quiet --no-deps -c constraints.txt -r wheels.txt -d wheels \
		--only-binary=:all: --python-version $(NODE_PYTHON) \
		$(foreach libc,2014 _2_17 _2_28,--platform manylinux$(libc)_$(NODE_ARCH))
	$(PYTHON) -m pip wheel --quiet --no-deps -c constraints.txt -w wheels \
		exrex "antlr4-python3-runtime==4.9.*"

# Into PYTHON's own environment, which has torch, transformers and Lightning already.
install-offline:
	$(PYTHON) -m pip install --quiet --no-index --find-links wheels --no-build-isolation -e . || \
		{ echo "Run make wheels where there is a network, and copy wheels/ here." >&2; exit 1; }

# The GPU check's rules, built here so that it has nothing to mine or download.
gpu-corpora: install
	$(BIN)/python -c "from reanalogy.corpus import load_corpus; \
		[load_corpus(name).save(f'build/corpora/{name}.json') for name in ('wild', 'pypi')]"

GPU_PYTHON := $(if $(wildcard $(INSTALLED)),$(BIN)/python,$(PYTHON))
gpu-check:
	@$(GPU_PYTHON) -c "import reanalogy.models" 2>/dev/null || $(MAKE) install-offline
	$(GPU_PYTHON) benchmarks/gpu.py --out $(OUT) $(if $(PARTS),--parts $(PARTS)) $(OVERRIDES)

# The paper's claims at a CPU's scale. Stop it at any time: it resumes where it was.
CURVE := curve-large curve-medium curve-authors curve-small
TESTS := diversity $(CURVE) table2 table1-kb13 table1-nl_rx_turk
reproduce: $(TESTS:%=$(PAPER)/test/%/report.html)
	@echo "Each folder in $(PAPER)/test has a report, tables and figures."

MODELS := model=gpt,regpt,regpt_plain
RECIPE_diversity/small := experiment=diversity
RECIPE_diversity/larger := experiment=diversity_larger
RECIPE_curve-small := -m experiment=curve_small seed=0,1,2 $(MODELS)
RECIPE_curve-medium := -m experiment=curve_medium seed=0,1,2 $(MODELS)
RECIPE_curve-large := -m experiment=curve_large $(MODELS)
RECIPE_curve-authors := -m experiment=curve_medium data.sampler=authors model=gpt,regpt
RECIPE_mixed := experiment=curve_medium data=mixed
RECIPE_only-kb13 := experiment=reproduce_small data=kb13 data.dialect=python
RECIPE_only-nl_rx_turk := experiment=reproduce_small data=nl_rx_turk data.dialect=python

.PRECIOUS: $(PAPER)/%/trained
$(PAPER)/%/trained: | install
	$(BIN)/python train.py $(RECIPE_$*) run_dir=$(@D)
	touch $@

$(PAPER)/test/diversity/report.html: $(PAPER)/diversity/small/trained $(PAPER)/diversity/larger/trained
	$(BIN)/python evaluate.py checkpoint=$(PAPER)/diversity "split=[train,test]" \
		"top_k=[2,18]" n_facts=5 run_dir=$(@D)

$(PAPER)/test/curve-%/report.html: $(PAPER)/curve-%/trained
	$(BIN)/python evaluate.py checkpoint=$(<D) "methods=[direct,iil,iil_model]" "top_k=[1,2,18]" \
		n_facts=5 run_dir=$(@D)

# In the curve's sweeps, job 0 is GPT and job 1 is ReGPT, both with seed 0.
$(PAPER)/test/table2/report.html: $(PAPER)/curve-large/trained
	$(BIN)/python evaluate.py "checkpoint=[$(<D)/0,$(<D)/1]" run_dir=$(@D)

$(PAPER)/test/table1-%/report.html: $(PAPER)/only-%/trained $(PAPER)/mixed/trained \
		$(PAPER)/curve-medium/trained
	$(BIN)/python evaluate.py data=$* data.dialect=python methods=iil top_k=2 n_facts=5 \
		"checkpoint=[$(<D)/checkpoints/best.ckpt,$(PAPER)/mixed,$(PAPER)/curve-medium/1]" \
		run_dir=$(@D)
