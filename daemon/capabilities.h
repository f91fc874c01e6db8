#pragma once

/* The host's unit grants CAP_SYS_ADMIN only because some kernels ask for it before any perf event. This gives it up for
 * good where sampling works without it. Root keeps it. Call it before any thread is started. */
void capabilities_drop_unneeded(void);
