/* AddressList: names for code that is in no ELF file, read from the kernel's list or from a JIT compiler's.
 * One thread at a time. */
#pragma once

#include <stdint.h>
#include <stdio.h>

typedef struct AddressList AddressList;

AddressList *address_list_of_kernel(void);
AddressList *address_list_new(void);
void address_list_free(AddressList *list);

/* Adds the lines from the file's position on, and leaves that after the last whole line. */
void address_list_read_jit(AddressList *list, FILE *file);
/* NULL if the address is in no entry. The name lasts as long as the list. */
const char *address_list_find(const AddressList *list, uint64_t address);
