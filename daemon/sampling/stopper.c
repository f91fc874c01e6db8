#include "daemon/sampling/stopper.h"

struct Stopper {
    GMutex lock;
    Source *source; /* may be NULL */
};

Stopper *stopper_new(Source *source) {
    Stopper *stopper = g_atomic_rc_box_new0(Stopper);
    g_mutex_init(&stopper->lock);
    stopper->source = source;
    return stopper;
}

static void clear(void *stopper) { g_mutex_clear(&((Stopper *)stopper)->lock); }

Stopper *stopper_ref(Stopper *stopper) { return g_atomic_rc_box_acquire(stopper); }
void stopper_unref(Stopper *stopper) { g_atomic_rc_box_release_full(stopper, clear); }

void stopper_stop(Stopper *stopper) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stopper->lock);
    if (stopper->source)
        stopper->source->stop(stopper->source);
}

void stopper_forget_source(Stopper *stopper) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stopper->lock);
    stopper->source = NULL;
}
