/* profd's verbs. Each returns false with an error, or with none if it has said all there is to say. */
#pragma once

#include "schema/common/settings.h"

bool verb_start(const Settings *settings, GError **error);
bool verb_stop(const Settings *settings, GError **error);
bool verb_status(const Settings *settings, GError **error);
