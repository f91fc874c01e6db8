/* Reports three values under one name, and tags the one call in a hundred that sleeps. Pauses if it has an argument. */
#include "../cases/case.h"

#include <profshim.h>
#include <unistd.h>

OUTLINED void serve(int id) {
    profshim_tag_integer("id", id);
    if (id == 77)
        usleep(200000);
}

int main(int argc, char **argv) {
    (void)argv;
    for (int id = 0; id < 100; id++)
        serve(id);
    profshim_value("depth", 1);
    profshim_value("depth", 4);
    profshim_value("depth", 2.5);
    profshim_value("-size", 1234567);
    if (argc > 1)
        profshim_pause();
    return 0;
}
