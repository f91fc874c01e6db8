/* Prefix: where this program is installed. */
#pragma once

char *installed_path(const char *relative); /* such as "bin/profd"; the caller frees it */
