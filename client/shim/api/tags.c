#include "client/shim/probes/detail/tags.h"
#include "client/shim/probes/visit.h"
#include "client/shim/profshim.h"

PUBLIC void profshim_tag(const char *name, const char *text) {
    Hook hook = HOOK_HERE;
    Visit visit;
    Lane *lane = visit_begin(&visit, &hook);
    if (!lane)
        return;
    Tag *tag = tags_set(lane, names_find(lane, name), WIRE_EVENT_TEXT_TAG);
    if (tag && text)
        tags_copy_text(tag, text);
    visit_end(visit);
}

PUBLIC void profshim_tag_integer(const char *name, int64_t number) {
    Hook hook = HOOK_HERE;
    Visit visit;
    Lane *lane = visit_begin(&visit, &hook);
    if (!lane)
        return;
    Tag *tag = tags_set(lane, names_find(lane, name), WIRE_EVENT_INTEGER_TAG);
    if (tag)
        tag->event.tag.integer = number;
    visit_end(visit);
}
