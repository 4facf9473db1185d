# make          build build/penstock
# make demo     install what is missing, build, and open the screens on the sandbox
# make test     install what is missing, and run the tests under ASan and UBSan
# make lint     formatting, layering, compiler warnings, clang-tidy and the manual
# make manual   remake the references in man/ from the command and step tables
# make install  (and uninstall) under PREFIX and DESTDIR; make deb and make dist package it
#
# TESTS='unit/test_json integration/' narrows a test run by prefix; FILES='a.c b.h' narrows a lint.

VERSION := 0.1.0
VARIANT ?= release
MAKEFLAGS += --no-print-directory $(if $(filter 0,$(MAKELEVEL)),--jobs=$(shell nproc))

OUT_release := build
OUT_sanitize := build/sanitize
OUT_fuzz := build/fuzz
OUT := $(OUT_$(VARIANT))

FLAGS_release := -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
FLAGS_sanitize := -Og -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS_fuzz := $(FLAGS_sanitize) -gline-tables-only -fsanitize=fuzzer-no-link

LIBRARIES := gio-2.0 gio-unix-2.0 libcurl openssl ncursesw libxml-2.0 libsecret-1 \
	libarchive libisal rdkafka sqlite3 libmicrohttpd
# As system headers, so that the libraries' own warnings are not ours.
INCLUDES := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
COMPILE := -std=c11 -D_GNU_SOURCE -DPENSTOCK_VERSION='"$(VERSION)"' -Iinclude $(INCLUDES) \
	-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes -Wmissing-prototypes
LINK := -pthread -pie -Wl,--as-needed,-z,relro,-z,now
LIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lxlsxwriter -lm
TEST_LIBS := -lcmocka -lvterm -lutil

SOURCES := $(sort $(filter-out src/main.c,$(shell find src screens -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(OUT)/obj/%.o) $(OUT)/obj/resources.o
RESOURCES := $(sort $(wildcard themes/*.ini) $(shell find src -name '*.json'))
SUPPORT := $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard tests/support/*.c))
ALL_TESTS := $(sort $(patsubst tests/%.c,%,$(wildcard tests/*/test_*.c)))
TEST_PROGRAMS := $(addprefix $(OUT)/tests/,$(if $(TESTS),$(filter $(TESTS:=%),$(ALL_TESTS)),$(ALL_TESTS)))

.PHONY: all packages demo test run-tests lint format manual install uninstall deb dist clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(OUT)/penstock

packages:
	@.ci/packages check build

demo:
	@.ci/packages install build
	@$(MAKE)
	@build/penstock --demo

test:
	@.ci/packages install build test
	@tests/support/fetch-servers
	@$(if $(findstring /limits/,$(TEST_PROGRAMS)),$(MAKE) VARIANT=release build/penstock build/bench/measure)
	@$(MAKE) VARIANT=sanitize run-tests

run-tests: $(OUT)/penstock $(OUT)/generate-manual $(TEST_PROGRAMS)
	@PENSTOCK=$(abspath $(OUT)/penstock) tests/support/run-tests $(TEST_PROGRAMS)

$(OUT)/penstock: $(OUT)/obj/src/main.o $(OUT)/libpenstock.a
	@echo "link $@"
	@$(CC) $(FLAGS_$(VARIANT)) $(LINK) $(LDFLAGS) -o $@ $^ $(LIBS)

$(OUT)/libpenstock.a: $(OBJECTS)
	@rm -f $@ && $(AR) rcsT $@ $^

$(OUT)/libsupport.a: $(SUPPORT)
	@rm -f $@ && $(AR) rcsT $@ $^

$(OUT)/tests/%: $(OUT)/obj/tests/%.o $(OUT)/libsupport.a $(OUT)/libpenstock.a
	@mkdir -p $(@D)
	@$(CC) $(FLAGS_$(VARIANT)) $(LINK) $(LDFLAGS) -o $@ $^ $(LIBS) $(TEST_LIBS)

$(OUT)/obj/%.o: %.c | packages
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(COMPILE) $(FLAGS_$(VARIANT)) -fPIE $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Themes and flow templates are compiled in, so that the program runs from anywhere.
# The list is replaced only when it changes, which also notices a removed file.
$(OUT)/resources.xml: FORCE
	@mkdir -p $(@D)
	@echo '<gresources><gresource prefix="/penstock">$(RESOURCES:%=<file>%</file>)</gresource></gresources>' >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(OUT)/obj/resources.o: $(OUT)/resources.xml $(RESOURCES) | packages
	@mkdir -p $(@D)
	@glib-compile-resources --generate-source --manual-register --c-name shipped --target $(@:.o=.c) $<
	@$(CC) $(INCLUDES) $(FLAGS_$(VARIANT)) -fPIE -c -o $@ $(@:.o=.c)

PAGES := man/penstock.1 man/penstock-flow.5

$(OUT)/generate-manual: $(OUT)/obj/man/generate.o $(OUT)/libpenstock.a
	@$(CC) $(FLAGS_$(VARIANT)) $(LINK) $(LDFLAGS) -o $@ $^ $(LIBS)

manual: $(OUT)/generate-manual
	@for page in $(PAGES); do $< <$$page >$(OUT)/page && cp $(OUT)/page $$page || exit; done

PREFIX ?= /usr/local
ZSH_FOLDER ?= site-functions
SHARE := $(DESTDIR)$(PREFIX)/share
COMPLETION_bash := $(SHARE)/bash-completion/completions/penstock
COMPLETION_zsh := $(SHARE)/zsh/$(ZSH_FOLDER)/_penstock
COMPLETION_fish := $(SHARE)/fish/vendor_completions.d/penstock.fish

install: build/penstock
	install -D build/penstock '$(DESTDIR)$(PREFIX)/bin/penstock'
	install -D -m 644 -t '$(SHARE)/man/man1' man/penstock.1
	install -D -m 644 -t '$(SHARE)/man/man5' man/penstock-flow.5
	install -D -m 644 -t '$(SHARE)/doc/penstock' LICENSE README.md
	@for file in $$(find docs themes -type f); do install -D -m 644 $$file '$(SHARE)/doc/penstock/'$$file || exit; done
	@$(foreach name,bash zsh fish,build/penstock completion $(name) >build/completion && \
		install -D -m 644 build/completion '$(COMPLETION_$(name))' &&) true

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/penstock' '$(SHARE)/man/man1/penstock.1' '$(SHARE)/man/man5/penstock-flow.5' \
		'$(COMPLETION_bash)' '$(COMPLETION_zsh)' '$(COMPLETION_fish)'
	rm -rf '$(SHARE)/doc/penstock'

deb:
	@.ci/packages install build deb
	+@.ci/make-deb $(VERSION)

dist:
	@mkdir -p build
	git archive --prefix penstock-$(VERSION)/ --output build/penstock-$(VERSION).tar.gz HEAD

FILES ?= $(sort $(shell find src screens include tests man -name '*.[ch]'))

lint:
	@.ci/packages install build test lint
	@clang-format --dry-run --Werror $(FILES)
	@.ci/check-layers
	@mandoc -Tlint $(PAGES)
	@$(MAKE) --silent --keep-going $(patsubst %.c,build/lint/%.ok,$(filter %.c,$(FILES)))

build/lint/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(COMPILE) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	@clang-tidy --quiet $< -- $(COMPILE) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format:
	@clang-format -i $(FILES)

clean:
	rm -rf build

-include $(wildcard tests/*/*.mk)
-include $(shell find $(OUT)/obj build/lint -name '*.d' 2>/dev/null)
