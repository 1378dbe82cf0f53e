/* What a descriptor is, in words: a path, "pipe:[INODE]", or a socket's protocol and peer. */
#pragma once

#include "tracer/shared/records.h"

#include <threadlane/recording.h>

/* Returns TL_OBJECT_UNKNOWN for a descriptor that is not open. */
enum tl_object_kind tl_file_describe(int fd, char name[static TL_MAX_TEXT_BYTES]);
