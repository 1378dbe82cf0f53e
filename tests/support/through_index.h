/*
 * Passes a test's model, and each stored result of it, through an index. So every test of an
 * analysis also shows that the index keeps what it reads and what it gives. The originals are
 * freed, and AddressSanitizer then finds a pointer that no layout lists.
 */
#pragma once

#include <threadlane/analyzer/model.h>

/* Takes the model, and gives its copy. */
struct tl_model *through_an_index(struct tl_model *built);
