/*
 * What a hidden lock costs on a core lies inside the program's computation, where only samples show
 * it. It leaves the replay through the paces, as the time of a function that is made faster does.
 */
#pragma once

#include "replay.h"

/* After the terms of the families are settled. */
void tl_hidden_costs_apply(const struct tl_replay *replay, struct tl_terms *terms,
                           enum tl_case which);
