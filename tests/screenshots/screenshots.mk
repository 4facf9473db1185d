# make screenshots    Retakes docs/screenshots from the demo.
.PHONY: screenshots take-screenshots

screenshots:
	@.ci/packages install build test screenshots
	@$(MAKE) take-screenshots

take-screenshots: $(OUT)/penstock $(OUT)/tests/screenshots/take
	@PENSTOCK=$(abspath $<) tests/support/run-tests $(word 2,$^)
