/* Where Penstock keeps its own files, and the files compiled into it. */
#pragma once

#include "penstock/base/error.h"

/* `name` under $XDG_CONFIG_HOME/penstock or $XDG_STATE_HOME/penstock. Creates nothing. */
char *files_config_path(const char *name);
char *files_state_path(const char *name);

/* Puts both folders under `root` instead, for the demo. Call it before any thread starts. */
void files_redirect(const char *root);

/* An absolute path, with links followed in as much of it as exists. */
char *files_resolve(const char *path);
/* Creates the folders above `path`, for the user alone. */
bool files_make_parents(const char *path, GError **error);
/* Replaces a file whole or not at all, synced, with mode 0600, creating the folders above it. */
bool files_save(const char *path, const char *text, GError **error);
/* Removes a folder and all below it, without following links. */
void files_remove_tree(const char *path);

/* A compiled-in file by its path in the source tree, such as "themes/dark.ini"; NULL when there is
 * none. A NUL follows its end. */
GBytes *files_shipped(const char *path);
/* The sorted names in such a folder. */
GStrv files_shipped_list(const char *folder);
