#include "graph.h"

const bt_component_class_source *tl_graph_find_source(void)
{
    const bt_plugin *plugin = NULL;

    /* Loading the one file spares loading every plugin, and Python with some of them. */
    const bt_plugin_set *set = NULL;

    if (bt_plugin_find_all_from_file(BABELTRACE_CTF_PLUGIN, BT_FALSE, &set) ==
        BT_PLUGIN_FIND_ALL_FROM_FILE_STATUS_OK) {
        plugin = bt_plugin_set_borrow_plugin_by_index_const(set, 0);
    } else {
        bt_current_thread_clear_error();
        bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
    }
    return plugin ? bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs") : NULL;
}

static bt_component_class_initialize_method_status
add_ports(bt_self_component_sink *sink, bt_self_component_sink_configuration *setup G_GNUC_UNUSED,
          const bt_value *parameters G_GNUC_UNUSED, void *data)
{
    struct tl_graph *graph = data;

    graph->sink = sink;
    for (uint32_t i = 0; i < graph->stream_count; i++) {
        g_autofree char *name = g_strdup_printf("in%u", i);

        if (bt_self_component_sink_add_input_port(sink, name, NULL, NULL) !=
            BT_SELF_COMPONENT_ADD_PORT_STATUS_OK)
            return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_component_class_sink_consume_method_status
consume_nothing(bt_self_component_sink *sink G_GNUC_UNUSED)
{
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
}

static const bt_component_source *
add_source(bt_graph *graph, const bt_component_class_source *class, const char *path)
{
    const bt_component_source *source = NULL;
    bt_value *parameters = bt_value_map_create();
    bt_value *inputs;

    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
    bt_value_array_append_string_element(inputs, path);

    bt_graph_add_component_status status = bt_graph_add_source_component(
        graph, class, "source", parameters, BT_LOGGING_LEVEL_NONE, &source);

    bt_value_put_ref(parameters);
    return status == BT_GRAPH_ADD_COMPONENT_STATUS_OK ? source : NULL;
}

static gboolean connect_sink(struct tl_graph *graph, const bt_component_source *source)
{
    bt_component_class_sink *class = bt_component_class_sink_create("streams", consume_nothing);
    const bt_component_sink *sink;

    graph->stream_count = bt_component_source_get_output_port_count(source);
    bt_component_class_sink_set_initialize_method(class, add_ports);

    gboolean connected = bt_graph_add_sink_component_with_initialize_method_data(
                             graph->graph, class, "sink", NULL, graph, BT_LOGGING_LEVEL_NONE,
                             &sink) == BT_GRAPH_ADD_COMPONENT_STATUS_OK;

    bt_component_class_sink_put_ref(class);
    for (uint32_t i = 0; connected && i < graph->stream_count; i++)
        connected =
            bt_graph_connect_ports(graph->graph,
                                   bt_component_source_borrow_output_port_by_index_const(source, i),
                                   bt_component_sink_borrow_input_port_by_index_const(sink, i),
                                   NULL) == BT_GRAPH_CONNECT_PORTS_STATUS_OK;
    return connected;
}

gboolean tl_graph_open(struct tl_graph *graph, const bt_component_class_source *source_class,
                       const char *path)
{
    graph->graph = bt_graph_create(0);

    const bt_component_source *source = add_source(graph->graph, source_class, path);

    /* Iterators can be made only once the graph has run. */
    if (source && connect_sink(graph, source) &&
        bt_graph_run_once(graph->graph) == BT_GRAPH_RUN_ONCE_STATUS_OK)
        return TRUE;
    bt_current_thread_clear_error();
    tl_graph_close(graph);
    return FALSE;
}

void tl_graph_close(struct tl_graph *graph)
{
    BT_GRAPH_PUT_REF_AND_RESET(graph->graph);
}

bt_message_iterator *tl_graph_iterate(const struct tl_graph *graph, uint32_t stream)
{
    bt_message_iterator *iterator = NULL;

    if (bt_message_iterator_create_from_sink_component(
            graph->sink, bt_self_component_sink_borrow_input_port_by_index(graph->sink, stream),
            &iterator) == BT_MESSAGE_ITERATOR_CREATE_FROM_SINK_COMPONENT_STATUS_OK)
        return iterator;
    bt_current_thread_clear_error();
    return NULL;
}
