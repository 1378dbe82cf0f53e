#include "metadata.h"

#include "tracer/record/system/clock.h"

#include <inttypes.h>

static const char *const type_names[] = {
    [TL_RECORD_FIELD_U8] = "uint8_t",   [TL_RECORD_FIELD_I32] = "int32_t",
    [TL_RECORD_FIELD_U32] = "uint32_t", [TL_RECORD_FIELD_U64] = "uint64_t",
    [TL_RECORD_FIELD_TEXT] = "string",
};

/* Readers merge traces whose clocks count from the epoch, so this one does, as LTTng's do. */
char *tl_ctf_describe_trace(void)
{
    int64_t offset_ns = tl_read_clock_ns(CLOCK_REALTIME) - tl_now_ns();

    return g_strdup_printf(
        "/* CTF 1.8 */\n"
        "typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"
        "typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
        "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
        "typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"
        "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
        "typealias integer { size = 64; align = 8; signed = false; base = 16; } := address_t;\n"
        "trace {\n"
        "    major = 1; minor = 8; byte_order = %s;\n"
        "    packet.header := struct { uint32_t magic; };\n"
        "};\n"
        "env { tracer_name = \"threadlane\"; };\n"
        "clock {\n"
        "    name = \"monotonic\"; freq = 1000000000; absolute = TRUE;\n"
        "    offset_s = %" PRId64 "; offset = %" PRId64 ";\n"
        "};\n"
        "typealias integer {\n"
        "    size = 64; align = 8; signed = false; map = clock.monotonic.value;\n"
        "} := instant_t;\n"
        "stream {\n"
        "    packet.context := struct {\n"
        "        instant_t timestamp_begin; instant_t timestamp_end;\n"
        "        uint64_t content_size; uint64_t packet_size; uint32_t cpu_id;\n"
        "    };\n"
        "    event.header := struct { uint16_t id; instant_t timestamp; };\n"
        "};\n",
        G_BYTE_ORDER == G_LITTLE_ENDIAN ? "le" : "be", offset_ns / TL_SECOND_NS,
        MAX(offset_ns % TL_SECOND_NS, 0));
}

/* Readers drop a field's first underscore, which keeps names such as "event" from being keywords.
 */
char *tl_ctf_describe_class(const struct tl_record_class *class, unsigned id)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "event {\n    name = \"%s\"; id = %u;\n    fields := struct {\n",
                    class->name, id);
    for (size_t i = 0; i < class->field_count; i++) {
        const char *name = class->fields[i].name;

        if (class->fields[i].type == TL_RECORD_FIELD_ADDRESSES)
            g_string_append_printf(text,
                                   "        uint8_t __%s_length; address_t _%s[__%s_length];\n",
                                   name, name, name);
        else
            g_string_append_printf(text, "        %s _%s;\n", type_names[class->fields[i].type],
                                   name);
    }
    g_string_append(text, "    };\n};\n");
    return g_string_free(text, false);
}
