/* Built twice, with frames of different sizes around the same instructions. */
#include <stdlib.h>

void *NAME(void) {
    volatile char frame[FRAME];
    frame[0] = 0;
    void *volatile block = malloc(FRAME);
    return (char *)block + frame[0];
}
