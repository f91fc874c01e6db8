#include "client/profctl/analysis/diff/profile.h"

Profile *profile_new(void) {
    Profile *profile = g_new0(Profile, 1);
    profile->functions = g_array_new(FALSE, FALSE, sizeof(ProfileFunction));
    return profile;
}

void profile_free(Profile *profile) {
    if (profile)
        g_array_unref(profile->functions);
    g_free(profile);
}

static void divide(Reading *reading, double seconds, double sample_ns) {
    reading->value /= seconds;
    reading->calls /= seconds;
    reading->blocked /= seconds;
    reading->hooks /= seconds;
    reading->variance /= seconds * seconds;
    reading->sample_weight = reading->methods == METHOD_TIMED ? 0 : sample_ns / seconds;
    reading->call_weight = 1 / seconds;
}

void profile_make_per_second(Profile *profile, double seconds) {
    divide(&profile->whole, seconds, profile->sample_ns);
    for (guint i = 0; i < profile->functions->len; i++)
        divide(&g_array_index(profile->functions, ProfileFunction, i).reading, seconds, profile->sample_ns);
    profile->whole.sample_weight = 0; /* the kernel counts the whole, and samples only divide it */
    profile->sample_ns /= seconds;
    profile->preempted_ns /= seconds;
    profile->idle_ns /= seconds;
}
