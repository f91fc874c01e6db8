/* A real interpreter as a workload: deep recursion, longjmp for errors, many call paths.
 * Build with duktape.c from Debian's duktape-dev (its folder on the include path) and -lm.
 * The first argument is the number of rounds. */
#include <stdio.h>
#include <stdlib.h>

#include "duktape.h"

static const char script[] =
    "(function (rounds) {"
    "  function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    "  var sum = 0;"
    "  for (var r = 0; r < rounds; r++) {"
    "    var rows = [], x = 12345, i;"
    "    sum += fib(20);"
    "    for (i = 0; i < 2000; i++) { x = x * 16807 % 2147483647; rows.push({id: x, name: 'n' + x}); }"
    "    rows = JSON.parse(JSON.stringify(rows));"
    "    rows.sort(function (a, b) { return a.id - b.id; });"
    "    for (i = 0; i < rows.length; i++) sum += rows[i].name.replace(/[0-4]+/g, '-').length;"
    "    for (i = 0; i < 500; i++) try { null.x; } catch (e) { sum++; }"
    "  }"
    "  return sum;"
    "})";

int main(int argc, char **argv) {
    duk_context *context = duk_create_heap_default();

    duk_eval_string(context, script);
    duk_push_int(context, argc > 1 ? atoi(argv[1]) : 10);
    duk_call(context, 1);
    printf("%s\n", duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return 0;
}
