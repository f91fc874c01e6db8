/* Runs code that it has made until the file "go" appears, and only then writes the map of names, as Java does.
 * The map replaces one about other code. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void write_map(const char *path, const void *code, size_t size, const char *name) {
    FILE *map = fopen(path, "w");
    fprintf(map, "0x%016lx 0x%016zx %s\n", (unsigned long)code, size, name);
    fclose(map);
}

int main(void) {
    /* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, code, sizeof code);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    write_map(path, memory + 100, sizeof code, "other");
    puts(path);
    do {
        ((void (*)(long))memory)(100000000);
        fclose(fopen("running", "w"));
    } while (access("go", F_OK) != 0);
    write_map(path, memory, sizeof code, "named at exit");
    return 0;
}
