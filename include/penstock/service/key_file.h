/* The .csv of an access key, as the IAM console gives it or as a spreadsheet has saved it since. */
#pragma once

#include "penstock/base/error.h"
#include "penstock/base/pairs.h"

/* Connection values: access_key and secret_key, and a name if the file tells whose they are. No
 * error quotes the file's content. */
Pairs *key_file_read(const char *path, GError **error);
