# macOS ships GNU make 3.81, so nothing newer is used here.

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
export CARGO_TARGET_DIR

OPERATOR := $(CARGO_TARGET_DIR)/debug/proportional-scaler
TESTBED := $(CARGO_TARGET_DIR)/debug/testbed
CRDS := proportionalscalers.yaml proportionalresizers.yaml
CRD_FOLDERS := crds config/chart/crds config/default
FRESH_CRDS := $(CARGO_TARGET_DIR)/crds

.DEFAULT_GOAL := help

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: demo
demo: build ## Watch the operator follow a local cluster as it grows and shrinks
	@"$(TESTBED)" demo "$(OPERATOR)"

.PHONY: cluster
cluster: build ## Run a local cluster with the operator and the examples until Ctrl-C
	@"$(TESTBED)" cluster "$(OPERATOR)"

.PHONY: resize
resize: ## Resize that cluster: make resize NODES=40
	$(if $(NODES),,$(error Give the number of nodes: make resize NODES=40))
	@"$(TESTBED)" resize "$(NODES)"

BENCH_OPTIONS = $(if $(PEER),--peer "$(PEER)") $(if $(NODES),--nodes "$(NODES)") \
	$(if $(SCALERS),--scalers "$(SCALERS)") $(if $(RUNS),--runs "$(RUNS)") \
	$(if $(CHURN),--churn-seconds "$(CHURN)") $(if $(ONLY),--only "$(ONLY)") $(if $(SKIP),--skip "$(SKIP)")

.PHONY: bench
bench: static ## Measure the image's binary (Linux): [PEER=cpa NODES= SCALERS= RUNS= CHURN=seconds ONLY=a,b SKIP=a,b]
	@$(CARGO) build --package testbed --locked --release
	@"$(CARGO_TARGET_DIR)/release/testbed" bench "$(STATIC_DIR)/proportional-scaler" $(BENCH_OPTIONS)

.PHONY: bench-core
bench-core: ## Time the decision and the node totals
	$(CARGO) bench --locked --package scaling-core --bench decision --bench nodes

# It counts and does not time, so the debug build will do.
.PHONY: bench-restarts
bench-restarts: ## Compare a resizer's resizes and restarts with those of addon-resizer's and CPVPA's rules
	@$(CARGO) bench --workspace --locked --quiet --profile dev --bench restarts

.PHONY: check-bench
check-bench: build ## Run a small benchmark on the debug build, only to see that it works
	@"$(TESTBED)" bench "$(OPERATOR)" --nodes 100 --scalers 20 --runs 1 --samples 20 --churn-seconds 3

.PHONY: build
build: ## Build the operator and the testbed
	$(CARGO) build --workspace --locked

.PHONY: test
test: ## Run every test, the end-to-end ones too
	$(CARGO) test --workspace --locked

FAST_SUITES := decision resize scaler_api resizer_api crds layout

.PHONY: test-fast
test-fast: ## Test the rules and the state machines, with no cluster
	$(CARGO) test --workspace --locked --lib --bins $(FAST_SUITES:%=--test %)

.PHONY: soak
soak: build ## Mix faults with node churn, then time failovers: make soak SEED=1 DURATION=600 FAILOVERS=5; or check pods: PODS=1
	@"$(TESTBED)" soak$(if $(PODS),-pods) "$(OPERATOR)" $(SEED:%=--seed %) $(DURATION:%=--seconds %) $(FAILOVERS:%=--failovers %)

.PHONY: lint
lint: ## Check the formatting, and run clippy
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --locked -- -D warnings

.PHONY: crds
crds: fresh-crds ## Generate the CRDs from the Rust types, for crds/, the chart and the kustomization
	for folder in $(CRD_FOLDERS); do cp $(CRDS:%="$(FRESH_CRDS)/%") $$folder || exit 1; done

.PHONY: check-crds
check-crds: fresh-crds ## Fail if a copy of a CRD is stale
	@for folder in $(CRD_FOLDERS); do for crd in $(CRDS); do \
		diff -u $$folder/$$crd "$(FRESH_CRDS)/$$crd" || { echo "$$folder/$$crd is stale: run 'make crds'" >&2; exit 1; }; \
	done; done

# Each file starts with `---`, because Helm 3's `show crds` puts nothing between files.
.PHONY: fresh-crds
fresh-crds: build
	@mkdir -p "$(FRESH_CRDS)"
	{ echo --- && "$(OPERATOR)" crd; } > "$(FRESH_CRDS)/proportionalscalers.yaml"
	"$(OPERATOR)" crd --all > "$(FRESH_CRDS)/all.yaml"
	sed -n '/^---$$/,$$p' "$(FRESH_CRDS)/all.yaml" > "$(FRESH_CRDS)/proportionalresizers.yaml"

.PHONY: docs
docs: ## Generate the reference of fields and flags from the CRDs and --help
	WRITE_DOCS=1 $(CARGO) test --workspace --locked --test docs reference

HELM ?= helm

# Prints a chart's defaults under a comment. The Lease follows the pod, so that an overlay can change the namespace.
render = manifests=$$($(HELM) template proportional-scaler $(1) --namespace kube-system) && \
	printf '%s\n' '\# $(2)' "$$manifests" | grep -v -e --leader-election-namespace
GENERATED := Generated from config/chart by `make manifests`.
ONLY_POLICIES := --kube-version 1.36.0 --set admissionPolicies.enabled=true --show-only templates/guard.yaml \
	--show-only templates/older-crds.yaml

.PHONY: manifests
manifests: ## Generate config/default and config/guard from the chart; needs helm
	$(call render,config/chart,$(GENERATED)) > config/default/operator.yaml
	$(call render,config/chart $(ONLY_POLICIES),$(GENERATED)) > config/guard/policies.yaml

include config/release.mk
