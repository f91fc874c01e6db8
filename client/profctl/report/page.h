/* Joins the installed page, its styles and scripts, its libraries' licences and a report's data into one file. */
#pragma once

#include "client/profctl/report/rows.h"

#include <stdio.h>

bool page_write(FILE *output, json_t *data, GError **error);
