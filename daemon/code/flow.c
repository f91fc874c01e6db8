#include "daemon/code/flow.h"

void flow_harvest(const Harvest *harvest, HarvestedLane *lane) { (void)harvest, (void)lane; }
