#pragma once

/* Prepares the libraries and the process for the services. Call once, before any thread starts. */
void process_start(void);
