/* What holds a replayed run back. */
#pragma once

#include <threadlane/analyzer/predict.h>

#include "replay.h"

struct tl_limit tl_limit_find(const struct tl_replay *replay, const struct tl_terms *terms);
