/* The layout of a packet comes from the metadata's declarations, whatever else the text says. */
#include "analyzer/read/traces/packet_layout.h"
#include "tests/support/testing.h"

#define TYPES                                                                                   \
    "typealias integer { size = 8; } := uint8_t; typealias integer { size = 32; } := uint32_t;" \
    "typealias integer { size = 64; align = 64; } := unsigned long;"
#define HEADER "trace { packet.header := struct { uint32_t magic; }; };"

static void assert_layout(const char *metadata, struct tl_packet_layout expected)
{
    struct tl_packet_layout layout = tl_packet_layout_read(metadata);

    assert_memory_equal(&layout, &expected, sizeof layout);
}

TEST(named_structures_aliases_arrays_and_alignment)
{
    assert_layout(TYPES "trace { packet.header := struct { uint32_t magic; uint8_t  uuid[16]; }; };"
                        "struct context { uint32_t content_size; uint32_t packet_size; uint8_t pad;"
                        "  unsigned long timestamp_begin; unsigned long timestamp_end; };"
                        "stream { packet.context := struct context; };",
                  (struct tl_packet_layout){20, 56, {40, 8}, {48, 8}, {24, 4}, {28, 4}});
}

TEST(integers_that_are_declared_in_place)
{
    assert_layout(
        "trace { packet.header := struct { integer { size = 32; align = 8; } magic;"
        "  integer { size = 64; } stream_id; } align(8); };"
        "stream { packet.context := struct { integer { size = 16; } packet_size;"
        "  integer { size = 16; } content_size; } align(8); };",
        (struct tl_packet_layout){12, 16, .content_bits = {14, 2}, .packet_bits = {12, 2}});
}

TEST(comments_and_strings_declare_nothing)
{
    assert_layout(TYPES "env { name = \"packet.header := struct { uint8_t uuid[16]; } \xff\"; };"
                        "trace { packet.header := struct { uint32_t magic; /* no uuid; } */ }; };"
                        "stream { packet.context := struct { uint32_t content_size; // in bits\n"
                        "  uint32_t packet_size; }; };",
                  (struct tl_packet_layout){4, 12, .content_bits = {4, 4}, .packet_bits = {8, 4}});
}

TEST(any_other_layout_is_unknown)
{
    const struct tl_packet_layout unknown = {0};

    assert_layout("", unknown);
    assert_layout(TYPES HEADER, unknown);
    assert_layout(TYPES HEADER "packet.context := struct { string a; uint32_t packet_size; };",
                  unknown);
    assert_layout(TYPES HEADER "packet.context := struct { integer { size = 5; } packet_size; };",
                  unknown);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_structures_aliases_arrays_and_alignment),
        cmocka_unit_test(integers_that_are_declared_in_place),
        cmocka_unit_test(comments_and_strings_declare_nothing),
        cmocka_unit_test(any_other_layout_is_unknown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
