#include "client/shim/core/plans.h"

_Atomic(MappedPlan *) plans_newest;

uintptr_t plans_original(uintptr_t address) {
    const MappedPlan *mapped = plans_around(address);
    const WirePlace *place = mapped ? wire_plan_place(mapped->plan, address - mapped->position.base) : NULL;
    return place ? mapped->position.bias + place->address : address;
}
