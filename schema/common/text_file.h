/* Reads a small file of text, as people's editors save it. */
#pragma once

#include "schema/common/error.h"

/* UTF-8 without a byte-order mark, and with \n for every line end. An error names the file. */
char *text_file_read(const char *path, size_t most_bytes, GError **error);
