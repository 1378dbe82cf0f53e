/* The JVM itself in a diagnosis: its pauses are a finding, and its own threads and locks are none.
 */
#pragma once

#include "diagnosis.h"

/* After the stalls, which say more about a pause that held up requests. */
void tl_find_safepoints(struct tl_diagnosis *diagnosis);

/* Appends a sentence if safepoints took a notable part of the range, and no finding says so. */
void tl_tell_of_safepoints(const struct tl_diagnosis *diagnosis, GString *verdict);

/* For safepoints of that name. `caller` is the code that asked for a collection, or NULL. */
char *tl_advise_on_safepoints(const char *name, const struct tl_frame *caller);

/* Whether it blames one of the JVM's own threads, or what only its native code waits for. */
bool tl_finding_blames_jvm(const struct tl_model *model, const struct tl_finding *finding);
