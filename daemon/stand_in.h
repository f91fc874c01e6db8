/* When the user's daemon goes during `profctl record`, that starts a private one at its socket, where the recorded
 * programs turn. To `profd start`, `run`, `stop` and `status`, such a stand-in is no daemon. */
#pragma once

#include "daemon/serve.h"

/* As serve(), but first sends away a stand-in that has the socket. Its recorders then come here. */
bool serve_in_place_of_stand_in(const Settings *settings, const ServeOptions *options, GError **error);
