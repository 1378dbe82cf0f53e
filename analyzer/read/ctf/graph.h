/*
 * One trace, opened with babeltrace's CTF source. The graph only lends out an iterator for each
 * stream, because babeltrace's muxer looks at every stream for each event.
 */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

struct tl_graph {
    bt_graph *graph;
    bt_self_component_sink *sink;
    uint32_t stream_count;
};

/* NULL where babeltrace's CTF plugin is not installed. It stays loaded. */
const bt_component_class_source *tl_graph_find_source(void);

gboolean tl_graph_open(struct tl_graph *graph, const bt_component_class_source *source_class,
                       const char *path);
void tl_graph_close(struct tl_graph *graph);

/* NULL on failure. The iterator keeps its file open until it is put. */
bt_message_iterator *tl_graph_iterate(const struct tl_graph *graph, uint32_t stream);
