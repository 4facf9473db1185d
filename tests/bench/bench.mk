# make bench    Penstock beside its peers, as a Markdown table. tests/bench/run lists the settings.
.PHONY: bench

bench:
	@.ci/packages install build
	@tests/support/fetch-servers
	@tests/bench/fetch-peers
	@$(MAKE) VARIANT=release build/penstock build/bench/relay build/bench/measure
	@tests/bench/run

build/bench/%: tests/bench/%.c
	@mkdir -p $(@D)
	@$(CC) $(COMPILE) -O2 -o $@ $< $(shell pkg-config --libs glib-2.0)
