/* Keeps arguments and results as tags of the lane's top call. Inside a probe, with the lane held. */
#pragma once

#include "client/shim/probes/kept_registers.h"
#include "client/shim/probes/lane.h"
#include "schema/wire/capture.h"

void capture_arguments(Lane *lane, const WireCapture *capture, const KeptRegisters *kept); /* once it has begun */
/* Just before it ends. After a tail call the result is not known yet. */
void capture_result(Lane *lane, const WireCapture *capture, const KeptRegisters *kept, bool is_tail_call);
