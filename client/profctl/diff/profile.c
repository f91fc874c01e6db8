#include "client/profctl/diff/profile.h"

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
