/* Readable names for families that have no variable. Their keys stay as they are. */
#pragma once

#include "naming.h"

/* A constructor's class; any other function as it is. */
const char *tl_maker_name(struct tl_builder *builder, const char *function);

/*
 * A lock that nothing initialised has the key of one function that took it, which may be a mere
 * victim. It is named after the class that its users share, or else after all of them.
 */
void tl_families_name_by_users(struct tl_builder *builder);
