/* What a replay could not see, or took for granted. */
#pragma once

#include "replay.h"

/* Each adds sentences: on the data, on how the run was read, and on the changed terms. */
void tl_caveats_of_recording(const struct tl_replay *replay, GPtrArray *caveats);
void tl_caveats_of_method(const struct tl_replay *replay, GPtrArray *caveats);
void tl_caveats_of_change(const struct tl_replay *replay, const struct tl_terms *terms,
                          GPtrArray *caveats);

/* Whether the recording is whole, and the replay close enough to it to rule a cause out. */
bool tl_replay_is_faithful(const struct tl_replay *replay);
