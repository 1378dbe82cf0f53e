/* Pipes that carry answers: their reader writes to their writer through another pipe. */
#pragma once

#include <threadlane/analyzer/model.h>

/* A set of struct tl_family. */
GHashTable *tl_find_dialogues(const struct tl_model *model);
