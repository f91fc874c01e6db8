/* The shared shim's own string functions. libc's may have probes in them, and use vector registers that a patched
 * function's caller counts on. */
#include "schema/arch/machine.h"

#include <stdint.h>
#include <string.h>

#define OWN __attribute__((visibility("hidden"), used))

OWN void *memcpy(void *restrict to, const void *restrict from, size_t size) { // NOLINT(readability-inconsistent-*)
    machine_copy(to, from, size);
    return to;
}

OWN void *memmove(void *to, const void *from, size_t size) { // NOLINT(readability-inconsistent-*)
    if ((uintptr_t)to - (uintptr_t)from >= size)
        machine_copy(to, from, size);
    else
        while (size--)
            ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

OWN void *memset(void *to, int byte, size_t size) { // NOLINT(readability-inconsistent-*)
    machine_fill(to, (uint8_t)byte, size);
    return to;
}

OWN int memcmp(const void *one, const void *other, size_t size) { // NOLINT(readability-inconsistent-*)
    const volatile uint8_t *a = one, *b = other;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

OWN size_t strlen(const char *text) { // NOLINT(readability-inconsistent-*)
    size_t length = 0;
    while (((const volatile char *)text)[length])
        length++;
    return length;
}

OWN int strncmp(const char *one, const char *other, size_t most) { // NOLINT(readability-inconsistent-*)
    const volatile uint8_t *a = (const uint8_t *)one, *b = (const uint8_t *)other;
    for (size_t i = 0; i < most; i++)
        if (a[i] != b[i] || !a[i])
            return a[i] - b[i];
    return 0;
}

OWN int strcmp(const char *one, const char *other) { // NOLINT(readability-inconsistent-*)
    return strncmp(one, other, PTRDIFF_MAX);
}

OWN char *strstr(const char *text, const char *part) { // NOLINT(readability-inconsistent-*)
    for (size_t length = strlen(part); strncmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

OWN char *strrchr(const char *text, int letter) { // NOLINT(readability-inconsistent-*)
    for (size_t at = strlen(text) + 1; at-- > 0;)
        if (text[at] == (char)letter)
            return (char *)text + at;
    return NULL;
}
