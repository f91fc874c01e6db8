/* The forms in which rows can be asked for. */
#pragma once

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;
