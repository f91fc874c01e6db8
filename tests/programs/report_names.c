/* Names and source text that would be markup: </script><img src=x onerror="document.title='run'"><!-- */
#include <profshim.h>

static volatile int sink;

void spelled(int times) { /* </script><b id="injected"> */
    for (int i = 0; i < times; i++)
        sink++;
}

int main(void) {
    ProfshimRegion region =
        profshim_region_begin("</script><img id=injected src=x onerror=\"document.title='run'\"><!--");
    spelled(100000);
    profshim_region_end(region);
    return 0;
}
