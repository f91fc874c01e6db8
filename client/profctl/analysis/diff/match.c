#include "client/profctl/analysis/diff/match.h"

#include <string.h>

typedef struct {
    size_t run_count, run;
    GPtrArray *matches;
    GHashTable *by_name; /* to an array of the Matches */
    GPtrArray *files;    /* for each run so far, the set of its files' base names */
} Matcher;

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Without debug information a name has the suffixes of the compiler's clones, which come and go between builds. */
const char *match_plain_name(const char *name) {
    static const char *const marks[] = {" [clone .", ".constprop.", ".isra.", ".lto_priv.", ".llvm."};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *mark = strstr(name, marks[i]);
        g_autofree char *stem = mark ? g_strndup(name, (size_t)(mark - name)) : NULL;
        name = stem ? g_intern_string(stem) : name;
    }
    return name;
}

/* How many components two paths share at their ends, since builds may be in different folders. */
static int shared_components(const char *one, const char *other) {
    const char *a = one + strlen(one), *b = other + strlen(other);
    int count = 0;
    for (; a > one && b > other && a[-1] == b[-1]; a--, b--)
        count += a[-1] == '/';
    return count + ((a == one || a[-1] == '/') && (b == other || b[-1] == '/'));
}

int match_likeness(const char *file, const char *module, const char *other_file, const char *other_module) {
    return file && other_file ? 2 * shared_components(file, other_file) : g_strcmp0(module, other_module) == 0;
}

static int likeness(const Match *match, const ProfileFunction *function) {
    return match_likeness(match->file, match->module, function->file, function->module);
}

/* If each build has both files, then neither is the other one renamed. */
static bool files_tell_apart(const Matcher *matcher, const Match *match, const ProfileFunction *function) {
    return match->file && function->file &&
           g_hash_table_contains(matcher->files->pdata[matcher->run], base_name(match->file)) &&
           g_hash_table_contains(matcher->files->pdata[match->last_run], base_name(function->file));
}

static void add_reading(Reading *sum, const Reading *part) {
    sum->value += part->value;
    sum->calls = isnan(sum->calls) ? part->calls : sum->calls + (isnan(part->calls) ? 0 : part->calls);
    sum->variance += part->variance;
    sum->blocked += part->blocked;
    sum->preempted_share = part->preempted_share; /* the same in all of a run */
    sum->sample_weight = fmax(sum->sample_weight, part->sample_weight);
    sum->call_weight = part->call_weight;
    sum->hooks += part->hooks;
    sum->methods |= part->methods;
}

static void join(const Matcher *matcher, Match *match, const ProfileFunction *function) {
    match->module = function->module;
    match->file = function->file;
    match->last_run = matcher->run;
    match->readings[matcher->run] = function->reading;
}

/* Takes the likest pair first, and removes from both arrays what it joins. */
static void join_alike(const Matcher *matcher, GPtrArray *unjoined, GArray *functions) {
    for (int wanted = G_MAXINT, next; wanted > 0; wanted = next) {
        next = 0;
        for (guint f = functions->len; f-- > 0;)
            for (guint m = 0; m < unjoined->len; m++) {
                const ProfileFunction *function = &g_array_index(functions, ProfileFunction, f);
                int score = likeness(unjoined->pdata[m], function);
                if (score >= wanted) {
                    join(matcher, g_ptr_array_steal_index(unjoined, m), function);
                    g_array_remove_index(functions, f);
                    break;
                }
                next = MAX(next, score);
            }
    }
}

static void match_name(Matcher *matcher, const char *name, GArray *functions) {
    GPtrArray *known = g_hash_table_lookup(matcher->by_name, name);
    if (!known)
        g_hash_table_insert(matcher->by_name, (void *)name, known = g_ptr_array_new());
    g_autoptr(GPtrArray) unjoined = g_ptr_array_copy(known, NULL, NULL);
    join_alike(matcher, unjoined, functions);
    const ProfileFunction *left = (const ProfileFunction *)functions->data;
    if (functions->len == 1 && unjoined->len == 1 && !files_tell_apart(matcher, unjoined->pdata[0], left)) {
        join(matcher, unjoined->pdata[0], left);
        return;
    }
    for (guint i = 0; i < functions->len; i++) {
        Match *match = g_malloc0(sizeof *match + matcher->run_count * sizeof(Reading));
        match->name = name;
        join(matcher, match, &left[i]);
        g_ptr_array_add(known, match);
        g_ptr_array_add(matcher->matches, match);
    }
    for (guint i = 0; i < known->len; i++)
        ((Match *)known->pdata[i])->has_namesake = known->len > 1;
}

/* Copies that nothing lasting tells apart, as of a static function in a header, become one. */
static void add_namesake(GArray *namesakes, const ProfileFunction *function) {
    for (guint i = 0; i < namesakes->len; i++) {
        ProfileFunction *other = &g_array_index(namesakes, ProfileFunction, i);
        if (other->file == function->file && (function->file || other->module == function->module)) {
            add_reading(&other->reading, &function->reading);
            return;
        }
    }
    g_array_append_vals(namesakes, function, 1);
}

static void match_run(Matcher *matcher, const Profile *profile) {
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    GHashTable *files = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(matcher->files, files);
    for (guint i = 0; i < profile->functions->len; i++) {
        const ProfileFunction *function = &g_array_index(profile->functions, ProfileFunction, i);
        const char *name = match_plain_name(function->name);
        GArray *namesakes = g_hash_table_lookup(by_name, name);
        if (!namesakes)
            g_hash_table_insert(by_name, (void *)name, namesakes = g_array_new(FALSE, FALSE, sizeof *function));
        add_namesake(namesakes, function);
        if (function->file)
            g_hash_table_add(files, (void *)base_name(function->file));
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, by_name);
    for (void *name, *namesakes; g_hash_table_iter_next(&all, &name, &namesakes);)
        match_name(matcher, name, namesakes);
}

GPtrArray *match_functions(Profile *const *runs, size_t count) {
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    Matcher matcher = {
        .run_count = count, .matches = g_ptr_array_new_with_free_func(g_free), .by_name = by_name, .files = files};
    for (; matcher.run < count; matcher.run++)
        match_run(&matcher, runs[matcher.run]);
    return matcher.matches;
}
