#include "daemon/tracer/capture.h"

bool capture_add(WireCapture *capture, Symbols *symbols, uint64_t address, const char *expression, GError **error) {
    (void)capture, (void)symbols, (void)address, (void)expression;
    return fail(error, "--capture is not supported");
}
