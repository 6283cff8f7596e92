# Short names for CMake's work. docs/development.md describes them.
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
STRICT ?= OFF
SANITIZE ?= OFF
FUZZ_SECONDS ?= 30
FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))

C_FILES = $(shell find $(wildcard src instrument runtime tests bench) -name '*.[ch]')
EXAMPLES = $(wildcard examples/*/*.c)

# $(call configure,FOLDER,OPTIONS) and $(call compile,FOLDER,OPTIONS)
configure = cmake -S . -B $(1) --log-level=WARNING -DDBASSAY_STRICT=$(STRICT) $(2)
compile = MAKEFLAGS=--no-print-directory cmake --build $(1) --parallel $(JOBS) $(2)
DEBUG = -DCMAKE_BUILD_TYPE=Debug -DDBASSAY_TESTS=ON

.PHONY: all setup install package demo test test-installed lint format fuzz bench clean
.NOTPARALLEL:

all:
	@$(call configure,build,-DCMAKE_BUILD_TYPE=Release) || \
	    { echo 'On Debian or Ubuntu, "make setup" installs what the build needs.' >&2; exit 1; }
	@$(call compile,build)

setup:
	@scripts/install-packages build

install: all
	cmake --install build --prefix '$(PREFIX)'

package: all
	@scripts/install-packages package
	cd build && cpack && cpack --config CPackSourceConfig.cmake

demo: setup all
	@scripts/install-packages demo
	rm -f build/demo.db
	build/dbassay generate --config examples/shop/dbassay.yaml --db build/demo.db
	sqlite3 -box build/demo.db < examples/shop/tour.sql

test:
	@scripts/install-packages build test
	@$(call configure,build-test,$(DEBUG) -DDBASSAY_SANITIZE=$(SANITIZE))
	@$(call compile,build-test)
	cd build-test && ctest --parallel $(JOBS) --output-on-failure --no-tests=error

test-installed: all
	@scripts/install-packages test browser
	rm -rf build/installed
	cmake --install build --prefix build/installed >/dev/null
	tests/installed.sh build/installed
	tests/report/browser.py build/installed/bin/dbassay

lint:
	@scripts/install-packages build lint
	@$(call configure,build-lint,$(DEBUG))
	@clang-format --dry-run --Werror $(C_FILES) $(EXAMPLES)
	scripts/lint-scripts
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 1 clang-tidy -p build-lint --quiet
	@# The examples read numbers with atoi, as the programs that users bring do.
	@printf '%s\n' $(EXAMPLES) | xargs -P $(JOBS) -I FILE \
	    clang-tidy --quiet --checks=-cert-err34-c FILE -- -D_GNU_SOURCE $$(pkg-config --cflags libpq)

format:
	@clang-format -i $(C_FILES) $(EXAMPLES)

fuzz:
	@scripts/install-packages build fuzz
	@CC=clang $(call configure,build-fuzz,$(DEBUG) -DCMAKE_C_FLAGS=-O1 -DDBASSAY_SANITIZE=ON -DDBASSAY_FUZZ=ON)
	@$(call compile,build-fuzz,--target $(FUZZERS:%=%_fuzz))
	@for name in $(FUZZERS); do \
	    echo "Fuzzing $$name" && tests/fuzz/seeds.py $$name build-fuzz/corpus/$$name && \
	    G_SLICE=always-malloc build-fuzz/tests/$${name}_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=30 -verbosity=0 \
	        -print_final_stats=1 -print_funcs=0 -dict=build-fuzz/corpus/$$name.dict \
	        -artifact_prefix=build-fuzz/$$name- build-fuzz/corpus/$$name || exit 1; \
	done

bench: setup all
	bench/run

clean:
	rm -rf build build-test build-lint build-fuzz
