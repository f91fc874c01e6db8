#include "daemon/regions/meter.h"

#include <string.h>

enum { PART_BYTES = 3840 /* so that it fits a page of the database */, LARGEST_RECORD = 512 };

void meter_init(Meter *meter, WireTable *table, size_t record_size) {
    g_assert(record_size <= LARGEST_RECORD);
    *meter = (Meter){.table = table, .record_size = record_size};
}

void meter_clear(Meter *meter) {
    g_clear_pointer(&meter->view.blocks, g_ptr_array_unref);
    g_clear_pointer(&meter->seen, g_array_unref);
    g_clear_pointer(&meter->changed_parts, g_hash_table_unref);
}

void meter_extend(Meter *meter, Region *region, uint32_t *records_left) {
    uint32_t before = meter->view.count;
    region_table_extend(region, &meter->view, meter->table, meter->record_size, before + *records_left);
    if (meter->view.count == before)
        return;
    *records_left -= meter->view.count - before;
    if (!meter->seen) {
        meter->seen = g_array_new(FALSE, TRUE, (guint)meter->record_size);
        meter->changed_parts = g_hash_table_new(NULL, NULL);
    }
    g_array_set_size(meter->seen, meter->view.count);
}

/* Word by word, so that no counter is read in halves. */
void meter_copy(const Meter *meter, uint32_t index, void *record) {
    _Atomic uint64_t *words = table_record(&meter->view, index, meter->record_size);
    for (size_t i = 0; i < meter->record_size / sizeof *words; i++)
        memcpy((char *)record + i * sizeof *words, &(uint64_t){PEEK(words[i])}, sizeof *words);
}

static guint per_part(const Meter *meter) { return (guint)(PART_BYTES / meter->record_size); }
static char *seen_at(const Meter *meter, size_t index) { return meter->seen->data + index * meter->record_size; }

void meter_read(Meter *meter, MeterReader *reader, void *data) {
    alignas(uint64_t) char now[LARGEST_RECORD];
    for (uint32_t index = 0; index < meter->view.count; index++) {
        char *before = seen_at(meter, index);
        meter_copy(meter, index, now);
        if (memcmp(now, before, meter->record_size) == 0 || (reader && !reader(index, now, before, data)))
            continue;
        memcpy(before, now, meter->record_size);
        g_hash_table_add(meter->changed_parts, GUINT_TO_POINTER(index / per_part(meter)));
    }
}

static size_t part_size(const Meter *meter, guint part) {
    return MIN(per_part(meter), meter->view.count - part * per_part(meter)) * meter->record_size;
}

void meter_read_checkpoint(Meter *meter, Database *database, MeterPlace place) {
    for (guint part = 0; part * per_part(meter) < meter->view.count; part++)
        processes_read_checkpoint(database, place.process, place.lane, place.first_part + part,
                                  seen_at(meter, (size_t)part * per_part(meter)), part_size(meter, part));
}

void meter_write_checkpoint(const Meter *meter, Writer *writer, MeterPlace place) {
    if (!meter->changed_parts)
        return;
    GHashTableIter parts;
    g_hash_table_iter_init(&parts, meter->changed_parts);
    for (void *key; g_hash_table_iter_next(&parts, &key, NULL);) {
        guint part = GPOINTER_TO_UINT(key);
        processes_write_checkpoint(writer, place.process, place.lane, place.first_part + part,
                                   seen_at(meter, (size_t)part * per_part(meter)), part_size(meter, part));
    }
}

void meter_mark_stored(Meter *meter) {
    if (meter->changed_parts)
        g_hash_table_remove_all(meter->changed_parts);
}
