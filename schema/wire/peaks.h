/* Peaks: how high an adjoint program's stack has been in nested spans of time, and how high it would have been without
 * each checkpoint. Only the innermost span changes, so the spans' alternatives lie in one array, outermost first.
 * A site that has no alternative in a span makes no difference to it. One thread at a time. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t *newest; /* the site's own word: 1 + the index of its innermost alternative, or 0 */
    uint32_t hidden;  /* what that word would be without this one */
    int64_t peak;
} PeakAlternative;

typedef struct {
    PeakAlternative *alternatives;
    uint32_t count, capacity;
} Peaks;

typedef struct {
    uint32_t first; /* of its alternatives */
    int64_t peak;   /* negative until the stack has been seen */
    int64_t floor;  /* no alternative is lower */
} PeakSpan;

static inline int64_t peaks_higher(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t peaks_lower(int64_t a, int64_t b) { return a < b ? a : b; }

static inline PeakSpan peaks_open(const Peaks *peaks) {
    return (PeakSpan){.first = peaks->count, .peak = -1, .floor = INT64_MAX};
}

/* For the sites that made no difference to `inner`. */
static inline void peaks_raise_others(Peaks *peaks, PeakSpan *outer, PeakSpan inner) {
    outer->floor = INT64_MAX;
    for (uint32_t i = outer->first; i < inner.first; i++) {
        PeakAlternative *alternative = &peaks->alternatives[i];
        if (*alternative->newest == i + 1)
            alternative->peak = peaks_higher(alternative->peak, inner.peak);
        outer->floor = peaks_lower(outer->floor, alternative->peak);
    }
}

/* Ends the innermost span, which becomes part of the next. */
static inline void peaks_close(Peaks *peaks, PeakSpan *outer, PeakSpan inner) {
    if (outer->peak < 0) {
        *outer = inner;
        return;
    }
    if (inner.peak > outer->floor)
        peaks_raise_others(peaks, outer, inner);
    uint32_t kept = inner.first;
    for (uint32_t i = inner.first; i < peaks->count; i++) {
        PeakAlternative alternative = peaks->alternatives[i];
        if (alternative.hidden > outer->first) {
            PeakAlternative *same = &peaks->alternatives[alternative.hidden - 1];
            same->peak = peaks_higher(same->peak, alternative.peak);
            *alternative.newest = alternative.hidden;
        } else {
            alternative.peak = peaks_higher(alternative.peak, outer->peak);
            outer->floor = peaks_lower(outer->floor, alternative.peak);
            peaks->alternatives[kept] = alternative;
            *alternative.newest = ++kept;
        }
    }
    peaks->count = kept;
    outer->peak = peaks_higher(outer->peak, inner.peak);
}

static inline void peaks_see(Peaks *peaks, PeakSpan *innermost, int64_t bytes) {
    PeakSpan instant = peaks_open(peaks);
    instant.peak = bytes;
    peaks_close(peaks, innermost, instant);
}

/* The index of a site's alternative in a span that has a peak. There must be room for one more. */
static inline uint32_t peaks_find_or_add(Peaks *peaks, PeakSpan *innermost, uint32_t *newest) {
    if (*newest <= innermost->first) {
        peaks->alternatives[peaks->count] = (PeakAlternative){newest, *newest, innermost->peak};
        *newest = ++peaks->count;
    }
    return *newest - 1;
}

static inline void peaks_shift(Peaks *peaks, PeakSpan *span, uint32_t alternative, int64_t bytes) {
    peaks->alternatives[alternative].peak += bytes;
    span->floor = peaks_lower(span->floor, peaks->alternatives[alternative].peak);
}
