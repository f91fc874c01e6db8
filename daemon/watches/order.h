/* WatchOrder: an order to watch or unwatch, which the loop hands to the storer and reads back after a sync. */
#pragma once

#include "schema/common/watch.h"

typedef struct {
    WireWatch watch;
    bool ends_watch;
    char *answer; /* or else: */
    GError *refusal;
} WatchOrder;

WatchOrder *watch_order_new(const WireWatch *watch, bool ends_watch);
WatchOrder *watch_order_ref(WatchOrder *order);
void watch_order_unref(WatchOrder *order); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchOrder, watch_order_unref)
