/* AddressList: names for code that is in no ELF file. The kernel lists its own in /proc/kallsyms, and a JIT compiler
 * may in /tmp/perf-PID.map. One thread at a time. */
#pragma once

#include <stdint.h>

typedef struct AddressList AddressList;

AddressList *address_list_of_kernel(void);
AddressList *address_list_of_jit(uint32_t pid);
void address_list_free(AddressList *list);

void address_list_refresh(AddressList *list); /* takes in what a JIT compiler has added */
/* NULL if the address is in no entry. The name lasts as long as the list. */
const char *address_list_find(const AddressList *list, uint64_t address);
