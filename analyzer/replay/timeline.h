/* A replay, as segments that can be drawn. */
#pragma once

#include "replay.h"

/* struct tl_predicted_segment, as tl_predict_timeline describes them. */
GArray *tl_timeline_replay(const struct tl_replay *replay, const struct tl_terms *terms);
