/* Joins the installed page, its styles and scripts, its libraries' licences and a report's data into one file. */
#pragma once

#include "schema/common/error.h"

#include <jansson.h>
#include <stdio.h>

bool page_write(FILE *output, json_t *data, GError **error);

json_t *page_text(const char *text); /* null for NULL, and any bytes are made valid */
