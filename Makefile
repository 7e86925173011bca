# Tests build and run the real binaries, which go's test cache cannot see; hence -count=1.
TEST := go test -count=1 -timeout 30m
CORPUS ?= ../shared/corpus
WITH_CORPUS := CORPUS=$(abspath $(CORPUS))
LINT_VERSION := v2.15.0
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint
COVER := $(abspath .tools/cover)
FUZZTIME ?= 20s

.PHONY: build demo test race cover e2e corpus bench fuzz golden lint release clean

build: ## Build static binaries into bin/
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

demo: build ## Compile examples/ and call a tool through the gateway
	bin/bundlec -C examples build --locked
	bin/bundlec -C examples tools
	bin/bundlec -C examples call words__count '{"text": "pinned, verified and served"}'

test: ## Needs Go and git
	$(TEST) ./...

race: ## The same tests, and the binaries that they run, under the race detector
	$(TEST) -race ./...

cover: ## How much of the real binaries the tests reach: alone, and with the unit tests
	rm -rf $(COVER) && mkdir -p $(COVER)/binaries $(COVER)/units
	go build -cover -covermode=atomic -o $(COVER)/bin/ ./cmd/...
	BUNDLEC_TEST_BIN=$(COVER)/bin BUNDLEC_TEST_COVER=$(COVER)/binaries $(TEST) ./golden/...
	$(TEST) -cover -covermode=atomic $$(go list ./... | grep -v '/golden\|/examples\|test$$') -args -test.gocoverdir=$(COVER)/units >/dev/null
	go tool covdata textfmt -i $(COVER)/binaries -o $(COVER)/binaries.txt
	go tool covdata textfmt -i $(COVER)/binaries,$(COVER)/units -o $(COVER)/all.txt
	@echo "Functions that nothing reaches:"; go tool cover -func $(COVER)/all.txt | awk '$$NF == "0.0%" { print "  " $$1, $$2 }'
	@for part in binaries all; do go tool cover -func $(COVER)/$$part.txt | awk -v part=$$part 'END { print part ":", $$NF, "of statements" }'; done

e2e: ## Against real servers, hosts and registries; see CONTRIBUTING.md
	$(TEST) -p 1 -tags e2e ./golden/e2e/...

corpus: ## Against the real plugins in CORPUS
	$(WITH_CORPUS) $(TEST) -tags corpus -skip 'OwnHost|RequirePinned' ./golden/corpus/...
	$(WITH_CORPUS) $(TEST) -tags corpus -v -run 'OwnHost|RequirePinned' ./golden/corpus/hosts ./golden/corpus/formats

bench: ## Each speed target beside its baseline; needs CORPUS
	$(WITH_CORPUS) $(TEST) -p 1 -v -tags bench ./golden/bench/...

fuzz: ## Every fuzz target, for FUZZTIME each
	@for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package || exit; \
		done; \
	done

golden: ## Rewrite the expected results; read the diff
	$(TEST) ./golden ./frontends ./compiler/config -update

lint: $(LINT)
	go vet -tags e2e,corpus,bench ./...
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	$(LINT) run ./...

$(LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

release: ## Reproducible archives for every platform, into release/
	.ci/release

clean:
	rm -rf bin release .tools examples/dist
