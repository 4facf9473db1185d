# make soak    100,000 messages under 200 kills and 5% faults, with duplicates, memory and descriptors
# make race    the engine and the transfers under ThreadSanitizer
.PHONY: soak race

soak:
	@.ci/packages install build test
	@$(MAKE) VARIANT=release build/penstock build/tests/faults/soak
	@PENSTOCK=$(abspath build/penstock) tests/support/run-tests build/tests/faults/soak
	@grep '^|' build/tests/faults/soak.log

# The Makefile names its folder before it reads this file, so the sub-make inherits it.
export OUT_race := build/race
FLAGS_race := -O1 -g -fsanitize=thread
RACE_TESTS := unit/test_engine integration/test_transfer_ faults/test_sinks faults/test_sources \
	faults/test_no_retries faults/test_hard_moments faults/test_transfers

race:
	@.ci/packages install build test
	@tests/support/fetch-servers
	@$(MAKE) VARIANT=race run-tests TESTS='$(or $(TESTS),$(RACE_TESTS))'

ifeq ($(VARIANT),race)
SHIM := tests/faults/race_shim.c
WRAPPED := $(sort $(shell grep -oP '^WRAP[^,]+, \K\w+' $(SHIM)))
LINK += $(WRAPPED:%=-Wl,--wrap=%)
$(OUT)/penstock $(OUT)/generate-manual $(TEST_PROGRAMS): $(OUT)/obj/$(SHIM:.c=.o)
endif
