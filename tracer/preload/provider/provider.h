/* The one entry point of the library that holds the LTTng tracepoints. */
#pragma once

#include "tracer/shared/records.h"

#define TL_PROVIDER_LIBRARY "libthreadlane-provider.so"

/* Writes a `struct tl_NAME_record`. Returns false if no LTTng session listens for it. */
typedef bool tl_provider_writer(enum tl_record_type type, const void *record);
__attribute__((visibility("default"))) tl_provider_writer tl_provider_write;
