/* Finds where the whole part of a damaged CTF 1.8 file ends. babeltrace takes all or nothing. */
#pragma once

#include "packet_layout.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The text of a metadata file, plain or in packets, up to its last whole declaration. */
GString *tl_whole_metadata(const uint8_t *bytes, size_t size, bool *cut);

/* True for plain text too. */
bool tl_metadata_packets_are_whole(const uint8_t *bytes, size_t size);

/* The size of the leading whole packets of a stream. 0 where the layout is unknown. */
size_t tl_whole_packets_size(const struct tl_packet_layout *layout, const uint8_t *bytes,
                             size_t size);
