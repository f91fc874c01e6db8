#include "client/shim/arch/x86_64/hooks_layout.h"

#include "client/shim/probes/hooks.h"
#include "client/shim/probes/process.h"

#include <cpuid.h>

_Static_assert(DOOR_GATE_PAUSED == GATE_PAUSED, "hooks_layout.h: gate");
LIES_AT(0, ProcessPage, generation);
LIES_AT(DOOR_GATE, Door, gate);
LIES_AT(DOOR_PAUSED_EXITS, Door, paused_exits);
LIES_AT(HEADER_ORDERS, WireHeader, orders);
_Static_assert((uint64_t)ORDERS_PAUSE_BIT << 8 * ORDERS_PAUSE_BYTE == WIRE_ORDERS_PAUSED, "hooks_layout.h: pause");

/* From glibc, since cpuid takes a virtual machine some 70 microseconds. */
int hooks_choose_vector_query(void) {
    unsigned a, b, features = 0, d;
    if (!libc_can_count())
        return __get_cpuid(1, &a, &b, &features, &d) && (features & bit_OSXSAVE) ? QUERY_XCR0 : QUERY_NONE;
    return !CPU_FEATURE_ACTIVE(OSXSAVE) ? QUERY_NONE : CPU_FEATURE_ACTIVE(XGETBV_ECX_1) ? QUERY_XINUSE : QUERY_XCR0;
}
