/* What the first bytes of a request say about its protocol. None of them is stored. */
#pragma once

#include <stddef.h>

/* TL_TRIP_ENCRYPTED, TL_TRIP_UNPAIRED or TL_TRIP_PIPELINED; or 0. */
unsigned tl_protocol_flags(const unsigned char *data, size_t size);
