/* Trials: each reads any bytes as the steps of a bad client or as a bad file, plays them against the product's own
 * code, and aborts if a promise is broken. Their files go when the process exits. */
#pragma once

#include <glib.h>
#include <glib/gstdio.h>
#include <stdint.h>

/* Spoils a region between collections and restarts. Every commit must succeed, and a sound region must stay exact. */
void region_trial(const uint8_t *bytes, size_t size);
/* Sends spoilt, split and misplaced messages. The daemon must go on answering, and let go of all that it was sent. */
void message_trial(const uint8_t *bytes, size_t size);
/* Imports a spoilt file. It must be refused with a line or an offset, or be stored with totals that add up. */
void import_trial(const uint8_t *bytes, size_t size);
/* Plans the patches for a made-up module. None may cover a place that its code leads to, and a spoilt file must be
 * refused or give a plan that stays within its bounds. */
void planner_trial(const uint8_t *bytes, size_t size);

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Input;

/* The next `width` bytes as a number; zeroes once the input has run out. */
static inline uint64_t input_take(Input *input, size_t width) {
    uint64_t value = 0;
    for (size_t i = 0; i < width && input->size; i++, input->size--)
        value |= (uint64_t)*input->bytes++ << 8 * i;
    return value;
}

static inline void remove_flat_folder(const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_unlink(file);
    }
    g_rmdir(path);
}
