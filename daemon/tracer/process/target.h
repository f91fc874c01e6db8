/* Target: a running process as seen from outside, with its memory and the modules that it has loaded. */
#pragma once

#include "daemon/symbols/unwinding/address_space.h"
#include "schema/common/error.h"

typedef struct {
    Image *image;
    uint64_t bias;
    Mapping code; /* without its path */
    bool is_executable;
} TargetModule;

typedef struct {
    int pid;
    int memory; /* which stays that of the program that it ran when it was opened */
    Images *images;
    AddressSpace *space;
    GArray *modules; /* of TargetModule */
} Target;

Target *target_open(int pid, Images *images, GError **error); /* borrows the images */
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

void target_read_modules(Target *target);
const TargetModule *target_module_named(const Target *target, const char *prefix); /* of its file's name; or NULL */

bool target_is_running(const Target *target); /* the same program, that is */
bool target_read(const Target *target, uint64_t address, void *bytes, size_t size);
bool target_write(const Target *target, uint64_t address, const void *bytes, size_t size); /* code too */
/* Up to the first page that the thread itself could not read. Returns the size. */
size_t target_read_stack(int tid, uint64_t address, void *bytes, size_t most);

typedef struct {
    uint64_t start, end;
    bool is_first_stack, has_guard_below;
} TargetArea;

GArray *target_areas(const Target *target); /* of TargetArea: all that is writable */

char *target_status(int tid, const char *field);               /* from /proc/TID/status; NULL if it is not there */
bool target_explain_refusal(int pid, int tid, GError **error); /* of ptrace; is false */
