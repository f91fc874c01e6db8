#include "schema/common/near_names.h"

#include <string.h>

enum { LONGEST_COMPARED = 128, MOST_EDITS = 3 };

bool name_ends_with(const char *name, const char *tail) {
    if (!*tail || !g_str_has_suffix(name, tail))
        return false;
    const char *start = name + strlen(name) - strlen(tail);
    return start == name || strchr(": *&", start[-1]);
}

const char *name_without_scope(const char *shortened) {
    const char *start = shortened + strlen(shortened);
    while (start > shortened && start[-1] != ':' && start[-1] != ' ')
        start--;
    return start;
}

int name_distance(const char *one, const char *other, int most) {
    int length = (int)strnlen(one, LONGEST_COMPARED), other_length = (int)strnlen(other, LONGEST_COMPARED);
    if (ABS(length - other_length) > most || MAX(length, other_length) == LONGEST_COMPARED)
        return most + 1;
    int rows[3][LONGEST_COMPARED];
    for (int j = 0; j <= other_length; j++)
        rows[0][j] = j;
    for (int i = 1; i <= length; i++) {
        int *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        int least = row[0] = i;
        for (int j = 1; j <= other_length; j++) {
            bool differs = g_ascii_tolower(one[i - 1]) != g_ascii_tolower(other[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differs);
            if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
            least = MIN(least, row[j]);
        }
        if (least > most)
            return least;
    }
    return rows[length % 3][other_length];
}

/* One edit is nearer than a part of the name, and two are not. */
int name_remoteness(const char *sought, const char *name) {
    g_autoptr(GString) shortened = g_string_new(NULL);
    name_shorten(name, 0, shortened);
    sought = name_without_scope(sought);
    const char *own = name_without_scope(shortened->str);
    int most = CLAMP((int)strlen(sought) / 3, 1, MOST_EDITS), edits = name_distance(sought, own, most);
    if (edits <= 1)
        return edits;
    if (*sought && strcasestr(shortened->str, sought))
        return 2;
    if (edits <= most)
        return edits + 1;
    return strlen(own) > MOST_EDITS && strcasestr(sought, own) ? MOST_EDITS + 2 : -1;
}
