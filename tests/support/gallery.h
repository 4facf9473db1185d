/* A screen with one of each widget, for testing the toolkit without a server. */
#pragma once

/* The body of main(). READ_ONLY=true in the environment makes its connection read-only. */
int gallery_run(void);
