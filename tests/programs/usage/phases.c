/* Calls early() 3 times, creates the file "waiting", waits for the file "go", and calls late() 5 times. */
#include <fcntl.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void early(void) { sink++; }
__attribute__((noinline)) static void late(void) { sink--; }

int main(void) {
    for (int i = 0; i < 3; i++)
        early();
    close(creat("waiting", 0600));
    while (access("go", F_OK) != 0)
        usleep(20000);
    for (int i = 0; i < 5; i++)
        late();
    return 0;
}
