// lib: dlopen_reuse_a_lib.c
// exit: 0
// edge: use_everything leaf 240000
// edge: use_everything apple_run 2
// edge: apple_run apple_step 20
/* Every descriptor's number comes to name the program's own file, which must stay empty and open, in a child too. */
#include "case.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIRST = 3, END = 1020 };

static volatile long work;

OUTLINED void leaf(void) { work++; }

OUTLINED int use_everything(void) {
    for (int i = 0; i < HOT; i++)
        leaf();
    long (*run)(long) = (long (*)(long))dlsym(dlopen("./libdlopen_reuse_a_lib.so", RTLD_NOW), "apple_run");
    int faults = run(10) != 10;
    for (int fd = FIRST; fd < END; fd++)
        faults |= lseek(fd, 0, SEEK_END) != 0 || fcntl(fd, F_GETFD) != 0;
    return faults;
}

int main(void) {
    closefrom(FIRST);
    int status, file = open("own_file", O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int fd = FIRST + 1; fd < END; fd++)
        dup2(file, fd);
    if (fork() == 0)
        return use_everything();
    return file != FIRST || wait(&status) < 0 || status != 0 || use_everything();
}
