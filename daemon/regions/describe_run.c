#include "daemon/regions/describe_run.h"

#include "schema/common/command_line.h"
#include "schema/common/tags.h"
#include "schema/wire/environment.h"

#include <string.h>

char *describe_command(const WireIdentity *identity) {
    return command_line_join(identity->command, identity->command_size);
}

static void tag_run(Run *run, const WireIdentity *identity, const char *usual_tags) {
    g_autofree char *own = g_strndup(identity->tags, sizeof identity->tags);
    g_autoptr(GError) trouble = NULL;
    if (strlen(own) == sizeof identity->tags) {
        char *last_comma = strrchr(own, ',');
        *(last_comma ? last_comma : own) = '\0';
        g_message("left out the tags in " WIRE_TAGS_VARIABLE " that go beyond %d bytes", WIRE_TAGS_SIZE - 1);
    } else if (!tags_check(own, &trouble)) {
        g_autofree char *reason = text_for_terminal(trouble->message);
        g_message("left out a part of " WIRE_TAGS_VARIABLE ": %s", reason);
    }
    g_autofree char *rank = identity->rank_plus_one ? g_strdup_printf("rank=%u", identity->rank_plus_one - 1) : NULL;
    g_autofree char *all = g_strjoin(",", usual_tags ? usual_tags : "", rank ? rank : "", own, NULL);
    run->tags = run_text(run, all);
}

void describe_run(Run *run, const WireIdentity *identity, const char *usual_tags) {
    g_autofree char *command = describe_command(identity);
    g_autofree char *label = identity->rank_plus_one ? g_strdup_printf("rank %u", identity->rank_plus_one - 1) : NULL;
    run->command = run_text(run, command);
    run->label = run_text(run, label);
    tag_run(run, identity, usual_tags);
}
