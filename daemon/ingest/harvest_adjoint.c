/* The part of a harvest that reads the checkpoints of adjoint programs. */
#include "daemon/ingest/harvest.h"

void harvest_adjoint(const Harvest *harvest, HarvestedLane *lane) { (void)harvest, (void)lane; }
