/* Cues for the wake-ups that a replay keeps: starts, ends, signals, barriers and stops. */
#pragma once

#include "endings.h"
#include "scene.h"

void tl_causes_cue(struct tl_scene *scene, const struct tl_endings *endings);
