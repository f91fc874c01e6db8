/* Prints a random C program for the seed in its argument. That prints a checksum, and how often each of its functions
 * was called. Its arithmetic is unsigned or exact, and a function calls only later ones, so it always ends alike. */
#include <stdio.h>
#include <stdlib.h>

enum { FUNCTIONS = 32, ROUNDS = 24 };
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Between them they use all the registers that carry arguments and results, and the stack. */
static const struct {
    const char *result, *parameters, *opening, *arguments, *before_result, *after_result, *member;
} signatures[] = {
    {"U", "U d, U x", "", "", "", "", ""},
    {"U", "U d, U x", "", "", "", "", ""},
    {"U", "U d, U x, U a, U b, U c, U e, U f, U g", "x += a ^ b * c + e - f * g;", ", y, 3, x, 5, y, 7", "", "", ""},
    {"double", "U d, U x, double a, float b", "x += (U)(a + b);", ", x % 64, y % 16", "(", ") % 4096", ""},
    {"long double", "U d, U x, long double a", "x += (U)a;", ", y % 64", "(", ") % 4096", ""},
    {"Pair", "U d, U x, Pair a", "x += a.low ^ a.high;", ", (Pair){y, x}", "(Pair){y, ", "}", ".high"},
    {"Wide", "U d, U x", "", "", "(Wide){{y, x, ", "}}", ".parts[2]"},
    {"U", "U d, U x, ...", "va_list v; va_start(v, x); x += (U)va_arg(v, double); x += va_arg(v, U); va_end(v);",
     ", 2.0, y", "", "", ""},
};

static unsigned long state;
static unsigned kinds[FUNCTIONS], function, names;

static unsigned below(unsigned limit) {
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (unsigned)(state >> 33) % limit;
}

static void put_return(const char *value) {
    printf("return %s%s%s;\n", signatures[kinds[function]].before_result, value,
           signatures[kinds[function]].after_result);
}

static void put_call(unsigned callee) { printf("f%u(d - 1, x + y%s)", callee, signatures[kinds[callee]].arguments); }

static void put_callee(int is_tail_call) {
    unsigned callee = function + 1 + below(FUNCTIONS - function);
    for (; is_tail_call && callee < FUNCTIONS && kinds[callee] != kinds[function]; callee++)
        continue;
    if (callee >= FUNCTIONS)
        return;
    printf("if (d) %s", is_tail_call ? "return " : "y += (U)");
    if (below(3))
        put_call(callee);
    else
        printf("p%u(d - 1, x ^ y%s)", callee, signatures[kinds[callee]].arguments);
    printf("%s;\n", is_tail_call ? "" : signatures[kinds[callee]].member);
}

static void put_statement(int depth);

static void put_switch(int depth) {
    unsigned cases = 5 + below(4);
    printf("switch (x %% %u) {\n", cases + below(2));
    for (unsigned i = 0; i < cases; i++) {
        printf("case %u:;\n", i);
        put_statement(depth);
        printf(below(3) ? "break;\n" : "y++;\n");
    }
    printf("}\n");
}

/* Through a table of addresses, a table on the stack, a table of distances, and a variable. */
static void put_computed_goto(int depth) {
    unsigned n = names++, how = below(4);
    how += how == 2 && function % 4 != 1; /* gcc knows no distance to a label in a cold part */
    if (how < 2)
        printf("{ %s t[] = {&&a%u, &&b%u, &&c%u}; goto *t[x %% 3]; }\n", how ? "static void *" : "void *volatile", n, n,
               n);
    else if (how == 2)
        printf("{ static const int t[] = {0, &&b%u - &&a%u, &&c%u - &&a%u}; goto *(&&a%u + t[x %% 3]); }\n", n, n, n, n,
               n);
    else
        printf("{ static void *volatile t; t = &&a%u; if (x & 2) t = &&b%u; if (x & 4) t = &&c%u; goto *t; }\n", n, n,
               n);
    for (const char *label = "abc"; *label; label++) {
        printf("%c%u: y ^= x >> %u;\n", *label, n, below(9));
        put_statement(depth);
    }
}

static void put_statement(int depth) {
    unsigned n = names++, number = 1 + below(9);
    switch (below(depth ? 13 : 8)) {
    case 0:
        printf("x = x * %u + y;\n", 2 * number + 1);
        break;
    case 1:
        printf("if (x %% %u == 1) ", number + 1);
        put_return(below(2) ? "x" : "y");
        break;
    case 2:
    case 3:
        if (function % 3) /* the others call nothing, and so keep their variables below the stack pointer */
            put_callee(number > 4);
        break;
    case 4:
        printf("y += kept[x & 3]; kept[y & 3] = x;\n");
        break;
    case 5:
        printf("if (y %% %u == 1) goto out;\n", number + 2);
        break;
    case 6:
        printf(function % 3 ? "y += rare(x);\n" : "{ l%u: COLD_LABEL; y += kept[1] * x; }\n", n);
        break;
    case 7:
        printf("y += x >> %u;\n", number);
        break;
    case 8:
    case 9:
        put_switch(depth - 1);
        break;
    case 10:
        printf("for (U i%u = x %% 3; i%u; i%u--) {\n", n, n, n);
        put_statement(depth - 1);
        printf("}\n");
        break;
    case 11:
        printf("if (x >> %u & 1) {\n", number);
        put_statement(depth - 1);
        printf("}\n");
        break;
    default:
        put_computed_goto(depth - 1);
    }
}

static void put_head(unsigned index) {
    printf("static __attribute__((noinline)) %s %s f%u(%s)", index % 4 == 1 ? "WHOLE" : "",
           signatures[kinds[index]].result, index, signatures[kinds[index]].parameters);
}

int main(int argc, char **argv) {
    state = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    printf("#include <stdarg.h>\n#include <stdio.h>\ntypedef unsigned long U;\n"
           "typedef struct { U low, high; } Pair;\ntypedef struct { U parts[3]; } Wide;\n"
           "#ifdef __clang__\n#define COLD_LABEL\n#define WHOLE\n#else\n"
           "#define COLD_LABEL __attribute__((cold, unused))\n"
           "#define WHOLE __attribute__((optimize(\"no-reorder-blocks-and-partition\")))\n#endif\n"
           "static volatile U calls[%d];\n"
           "__attribute__((cold, noinline)) U rare(U x) { __asm__ volatile(\"\"); return x / 7; }\n",
           FUNCTIONS);
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        kinds[i] = below(COUNT(signatures));
        put_head(i);
        printf(";\nstatic __typeof__(f%u) *volatile p%u = f%u;\n", i, i, i);
    }
    for (function = 0; function < FUNCTIONS; function++) {
        put_head(function);
        printf(" {\ncalls[%u]++;\nU y = d;\n%s U kept[4] = {x, 1, d, 3};\n%s\n", function,
               function % 3 ? "" : "volatile", signatures[kinds[function]].opening);
        for (unsigned count = 1 + below(4); count; count--)
            put_statement(2);
        printf("out:\n");
        put_return(function % 3 ? "x + y" : "x + y + kept[0] + kept[1] + kept[2] + kept[3]");
        printf("}\n");
    }
    printf("int main(void) {\nU d = 4, y = 1;\nfor (U x = 0; x < %d; x++) {\n", ROUNDS);
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        printf("y = (y >> 3) + 31 * (U)");
        put_call(i);
        printf("%s;\n", signatures[kinds[i]].member);
    }
    printf("}\nprintf(\"sum %%lu\\n\", y);\nfor (int i = 0; i < %d; i++) printf(\"f%%d %%lu\\n\", i, calls[i]);\n}\n",
           FUNCTIONS);
}
