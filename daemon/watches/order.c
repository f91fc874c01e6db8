#include "daemon/watches/order.h"

WatchOrder *watch_order_new(const WireWatch *watch, bool ends_watch) {
    WatchOrder *order = g_atomic_rc_box_new(WatchOrder);
    *order = (WatchOrder){.watch = *watch, .ends_watch = ends_watch};
    return order;
}

WatchOrder *watch_order_ref(WatchOrder *order) { return g_atomic_rc_box_acquire(order); }

static void clear_order(void *order) {
    g_free(((WatchOrder *)order)->answer);
    g_clear_error(&((WatchOrder *)order)->refusal);
}

void watch_order_unref(WatchOrder *order) {
    if (order)
        g_atomic_rc_box_release_full(order, clear_order);
}
