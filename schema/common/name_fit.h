/* Fits names of functions into a width. What is left of a name is still a pattern that finds it (see pattern.h), and
 * differs from what is left of the other names beside it. A name stays too long rather than lose that. */
#pragma once

#include <glib.h>

/* The names that are shown together. */
typedef struct NameSet NameSet;
NameSet *name_set_new(void);
void name_set_add(NameSet *names, const char *name);
void name_set_free(NameSet *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameSet, name_set_free)

/* Both return a text to free. `others` may be NULL, and may hold the name itself. A width of 0 is no limit. */
char *name_fit(const NameSet *others, const char *name, size_t width);
/* For main;outer;leaf. `others` hold whole stacks, from name_set_add_stack(). */
char *name_fit_stack(const NameSet *others, const char *stack, size_t width);
void name_set_add_stack(NameSet *names, const char *stack);
