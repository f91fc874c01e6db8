/* Pages: changes to a process's memory, gathered so that each page's are made in one write. Being killed cannot come
 * in the middle of that. Nothing here crosses the end of a page. */
#pragma once

#include "daemon/tracer/process/target.h"

typedef struct Pages Pages;

Pages *pages_new(const Target *target); /* borrows it */
void pages_free(Pages *pages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pages, pages_free)

bool pages_hold(Pages *pages, uint64_t address, const void *bytes, size_t size); /* false too if nothing is mapped */
void pages_change(Pages *pages, uint64_t address, const void *bytes, size_t size);
guint pages_count(const Pages *pages); /* that were looked at */
bool pages_write(Pages *pages, GError **error);
