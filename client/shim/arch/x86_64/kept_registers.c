#include "client/shim/probes/kept_registers.h"

#include "schema/arch/machine.h"

enum { FIRST_VECTOR = 17, KEPT_VECTORS = 16, VECTOR_ROOM = 64 };

uint64_t kept_register(const KeptRegisters *kept, unsigned number) {
    /* One more than its place among those that keep_registers.S has pushed. */
    static const uint8_t places[] = {9, 7, 8, 10, 6, 5, 0, 0, 4, 3, 2, 1};
    if (number == MACHINE_STACK_POINTER)
        return kept->slot;
    if (number - FIRST_VECTOR < KEPT_VECTORS)
        return *(const uint64_t *)(kept->vectors + (size_t)(number - FIRST_VECTOR) * VECTOR_ROOM);
    return number < sizeof places && places[number] ? kept->general[places[number] - 1] : 0;
}
