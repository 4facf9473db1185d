# make fuzz    runs each reader of ours under libFuzzer. tests/fuzz/run lists the settings.
.PHONY: fuzz

fuzz:
	@.ci/packages install build fuzz
	@$(MAKE) VARIANT=fuzz CC=clang build/fuzz/fuzzer
	@tests/fuzz/run $(TARGETS)

# The fuzzer brings an HTTP layer of its own, so nothing in it can reach a network.
FUZZED := $(filter-out src/net/% src/cli/% src/sandbox/% src/jobs/% src/tui/% screens/%,$(SOURCES)) \
	src/tui/theme.c src/tui/style.c $(wildcard tests/fuzz/*.c)

build/fuzz/fuzzer: $(FUZZED:%.c=build/fuzz/obj/%.o) build/fuzz/obj/resources.o
	@echo "link $@"
	@$(CC) $(FLAGS_fuzz) -fsanitize=fuzzer $(LINK) -o $@ $^ $(LIBS)
