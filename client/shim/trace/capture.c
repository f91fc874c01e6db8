#include "client/shim/trace/capture.h"

void capture_arguments(Lane *lane, const WireCapture *capture, const KeptRegisters *kept) {
    (void)lane, (void)capture, (void)kept;
}

void capture_result(Lane *lane, const WireCapture *capture, const KeptRegisters *kept, bool is_tail_call) {
    (void)lane, (void)capture, (void)kept, (void)is_tail_call;
}
