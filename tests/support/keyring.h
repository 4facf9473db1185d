/* A real GNOME Keyring on a bus of its own, in the scratch HOME. */
#pragma once

#include "program.h"

/* Starts it on first use, unlocks it, and points the programs that follow at it. */
void use_keyring(void);
/* Points them at a bus that does not exist. */
void use_no_keyring(void);
/* Points them at a bus on which no keyring runs. */
void use_empty_bus(void);

void test_keyring_lock(void);
/* Freezes or thaws the daemon, so that it takes calls and never answers. */
void test_keyring_freeze(bool frozen);
/* The labels of its entries, sorted, a line each. */
const char *test_keyring_labels(void);
void test_keyring_clear(void);

/* Fails if `secret` is in any file in the scratch HOME, which includes all that programs printed.
 * The test's own inputs are left out: standard input, ~/.aws, ~/inputs and MinIO's data. */
void assert_never_leaked(const char *secret);
