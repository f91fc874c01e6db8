/* HeapReader: adds one process's allocations to its run. The storer's thread only. */
#pragma once

#include "daemon/regions/collect.h"
#include "schema/store/processes.h"

typedef struct HeapReader HeapReader;

HeapReader *heap_reader_open(Region *region); /* NULL while the process records no allocations */
void heap_reader_free(HeapReader *reader);

void heap_reader_collect(HeapReader *reader, const Collection *collection);

void heap_reader_read_checkpoint(HeapReader *reader, Database *database, const StoredProcess *process);
void heap_reader_write_checkpoint(const HeapReader *reader, Writer *writer, const StoredProcess *process);
void heap_reader_mark_stored(HeapReader *reader);
