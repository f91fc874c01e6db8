/* Defines what arguments.c only declares. */
struct Hidden {
    long padding;
    int secret;
};

struct Hidden *hidden_new(void) {
    static struct Hidden hidden = {1, 1234};
    return &hidden;
}
