/* Cues for the wake-ups that a replay keeps: starts, ends, signals, barriers and stops. */
#pragma once

#include "endings.h"
#include "excerpt.h"

void tl_causes_add_points(struct tl_excerpt *excerpt, const struct tl_endings *endings);
