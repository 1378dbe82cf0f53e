/* What a language's runtime kept from the recording. */
#pragma once

#include "diagnosis.h"

/* Appends a sentence for each such runtime that had several threads for a good part of the range.
 */
void tl_tell_unseen_runtimes(const struct tl_diagnosis *diagnosis, GString *verdict);
