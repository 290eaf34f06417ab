# The image, and all that a release publishes. docs/contributing/releasing.md describes it.

VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
IMAGE ?= localhost/proportional-scaler:$(VERSION)
ENGINE ?= $(shell for engine in docker podman; do $$engine info >/dev/null 2>&1 && echo $$engine && exit; done; echo buildah)
BUILD ?= $(if $(filter buildah,$(ENGINE)),host,container)
STATIC_DIR ?= $(CARGO_TARGET_DIR)/static

TRIPLE.linux/amd64 := x86_64-unknown-linux-gnu
TRIPLE.linux/arm64 := aarch64-unknown-linux-gnu
TRIPLE.darwin/amd64 := x86_64-apple-darwin
TRIPLE.darwin/arm64 := aarch64-apple-darwin
IMAGE_PLATFORMS := linux/amd64 linux/arm64

HOST_TRIPLE = $(shell rustc --print host-tuple)
TRIPLE = $(if $(PLATFORM),$(or $(TRIPLE.$(PLATFORM)),$(error PLATFORM is one of \
	$(sort $(patsubst TRIPLE.%,%,$(filter TRIPLE.%,$(.VARIABLES)))), not '$(PLATFORM)')),$(HOST_TRIPLE))
LINKER ?= $(if $(filter-out $(HOST_TRIPLE),$(TRIPLE)),$(subst -unknown,,$(TRIPLE))-gcc)
# Without --target, RUSTFLAGS would reach procedural macros too, and those cannot be static.
COMPILE = $(CARGO) build --release --locked --package proportional-scaler --target $(TRIPLE)
BINARY = $(CARGO_TARGET_DIR)/$(TRIPLE)/release/proportional-scaler

.PHONY: image
image: ## Build the image: make image [IMAGE=NAME:TAG] [PLATFORM=linux/arm64] [ENGINE=docker|podman|buildah] [BUILD=container|host]
	$(if $(filter container host,$(BUILD)),,$(error BUILD is container or host, not '$(BUILD)'))
	$(if $(filter-out $(IMAGE_PLATFORMS),$(PLATFORM))$(word 2,$(PLATFORM)),$(error PLATFORM is one of $(IMAGE_PLATFORMS), \
		not '$(PLATFORM)'. For one image with both, see docs/contributing/releasing.md))
	$(if $(filter host,$(BUILD)),$(shell sed -n 's/^RUN //p' Dockerfile))
	$(ENGINE) build $(PLATFORM:%=--platform %) $(if $(filter host,$(BUILD)),--build-context build="$(STATIC_DIR)") --tag "$(IMAGE)" .

.PHONY: static
static: ## Build the static Linux binary that the image holds: make static [PLATFORM=linux/arm64]
	$(if $(and $(findstring linux,$(HOST_TRIPLE)),$(findstring linux,$(TRIPLE))),,$(error A static binary is built on Linux, \
		for Linux: use make image BUILD=container))
	RUSTFLAGS="-C target-feature=+crt-static$(if $(LINKER), -C linker=$(LINKER))" $(COMPILE)
	mkdir -p "$(STATIC_DIR)"
	install -m 755 "$(BINARY)" "$(STATIC_DIR)"

DIST ?= $(CARGO_TARGET_DIR)/dist
STAGE ?= $(CARGO_TARGET_DIR)/stage
BUILDAH ?= buildah
GH ?= gh

# The archive of the CLI for a platform.
archive = proportional-scaler-$(VERSION)-$(subst /,-,$(1)).tar.gz
CHART = proportional-scaler-$(VERSION).tgz
FILES = $(call archive,*) $(CHART) install.yaml
# An owner's name may have capitals, and an image's may not.
LOCATION = $(or $(shell printf %s '$(REGISTRY:%/=%)' | tr '[:upper:]' '[:lower:]'),$(error \
	Say where to publish: REGISTRY=registry.example.com/OWNER))
PUBLISHED_IMAGE = $(LOCATION)/proportional-scaler
CHARTS = oci://$(LOCATION)/charts
OVER_HTTP = $(filter true,$(PLAIN_HTTP))

.PHONY: check-tag
check-tag: ## Fail unless a tag names this version: make check-tag TAG=v1.2.3
	@test "$$TAG" = "v$(VERSION)" || { echo "The tag is '$$TAG', and Cargo.toml needs v$(VERSION)" >&2; exit 1; }

.PHONY: archive
archive: ## Pack the CLI for one platform into target/dist: make archive PLATFORM=linux/amd64
	$(if $(PLATFORM),,$(error Give the platform: make archive PLATFORM=linux/amd64))
	$(if $(findstring linux,$(TRIPLE)),$(MAKE) static,$(COMPILE))
	mkdir -p "$(DIST)"
	tar -czf "$(DIST)/$(call archive,$(PLATFORM))" LICENSE -C "$(dir $(BINARY))" proportional-scaler

# The chart goes last, so that it never names an image that is not there.
.PHONY: publish
publish: dist push-image ## Push the image and the chart: make publish REGISTRY=HOST/OWNER [SOURCE=URL] [PLAIN_HTTP=true]
	$(HELM) push $(if $(OVER_HTTP),--plain-http) "$(DIST)/$(CHART)" "$(CHARTS)"

.PHONY: require-archives
require-archives:
	@$(foreach platform,$(IMAGE_PLATFORMS),test -f "$(DIST)/$(call archive,$(platform))" || \
		{ echo "$(DIST) has no archive for $(platform): run 'make archive PLATFORM=$(platform)'" >&2; exit 1; };)

.PHONY: dist
dist: require-archives ## Add the chart, install.yaml and checksums to target/dist: make dist REGISTRY=HOST/OWNER [SOURCE=URL]
	rm -rf "$(STAGE)/chart" && mkdir -p "$(STAGE)" && cp -R config/chart "$(STAGE)/chart"
	sed -e 's|repository: localhost/.*|repository: $(PUBLISHED_IMAGE)|' \
		$(if $(SOURCE),-e 's|runbookUrl: |&$(SOURCE)/blob/v$(VERSION)/|') config/chart/values.yaml > "$(STAGE)/chart/values.yaml"
	$(if $(SOURCE),echo 'sources: ["$(SOURCE)"]' >> "$(STAGE)/chart/Chart.yaml")
	$(HELM) package "$(STAGE)/chart" --destination "$(DIST)"
	$(call render,"$(DIST)/$(CHART)" --include-crds,proportional-scaler $(VERSION)) > "$(DIST)/install.yaml"
	cd "$(DIST)" && sha256sum $(FILES) > SHA256SUMS

# The image holds the archives' own binaries. No instruction runs in it, so no emulator is needed.
define add-to-image
	mkdir -p "$(STAGE)/$(1)"
	tar -xzf "$(DIST)/$(call archive,$(1))" -C "$(STAGE)/$(1)"
	$(BUILDAH) build --platform $(1) --build-context build="$(STAGE)/$(1)" --manifest $(LIST) \
		--label org.opencontainers.image.version=$(VERSION) $(SOURCE:%=--label org.opencontainers.image.source=%) .

endef
LIST := localhost/proportional-scaler-platforms

.PHONY: push-image
push-image: require-archives
	$(BUILDAH) manifest rm $(LIST) 2>/dev/null || true
	$(foreach platform,$(IMAGE_PLATFORMS),$(call add-to-image,$(platform)))
	$(BUILDAH) manifest push --all $(if $(OVER_HTTP),--tls-verify=false) $(LIST) "docker://$(PUBLISHED_IMAGE):$(VERSION)"

.PHONY: github-release
github-release: ## Attach target/dist to a GitHub release of this version's tag: make github-release REGISTRY=HOST/OWNER
	printf '%s\n' '```sh' \
		'helm install proportional-scaler $(CHARTS)/proportional-scaler --version $(VERSION) --namespace kube-system' \
		'```' '' 'The image is `$(PUBLISHED_IMAGE):$(VERSION)`, for $(IMAGE_PLATFORMS).' > "$(STAGE)/notes.md"
	$(GH) release create v$(VERSION) --verify-tag $(if $(findstring -,$(VERSION)),--prerelease) \
		--notes-file "$(STAGE)/notes.md" $(addprefix "$(DIST)"/,$(FILES) SHA256SUMS)

.PHONY: release-check
release-check: static ## Test the image, the release targets and the Cargo installs; slow, and needs root and buildah
	$(CARGO) test --workspace --locked --test release -- --ignored

.PHONY: test-node
test-node: $(if $(STATIC),static) ## Run the operator under the chart on a real kubelet, in qemu: make test-node [STATIC=1]
	$(if $(STATIC),OPERATOR_BINARY="$(abspath $(STATIC_DIR))/proportional-scaler") \
		$(CARGO) test --workspace --locked --test node -- --ignored
