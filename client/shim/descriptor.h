/* A descriptor that the shim keeps inside a program that may close it and reuse its number. Quiet sections only. */
#pragma once

#include "client/shim/system.h"

typedef struct {
    int fd;
    uint64_t device, inode; /* inode 0 means that none is kept */
} Descriptor;

/* False if the program's limit is so low that it would miss the two that the shim keeps. */
bool descriptor_limit_allows(void);
/* Takes `fd` over and moves it out of the program's way. */
Descriptor descriptor_keep(int fd);
int descriptor_get(const Descriptor *descriptor); /* -1 if it is no longer the shim's */
void descriptor_close(Descriptor *descriptor);

/* The one number under which a descriptor is left open across exec; -1 if the limit is too low. */
int descriptor_inheritable_number(void);
