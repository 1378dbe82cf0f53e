#include "layout.h"

#include <string.h>

#define FINAL_RELEASE 0xf0

static const struct tl_cpython_layout layouts[] = {
    {
        .minor_version = 11,
        .main_interpreter = 48,
        .first_thread = 16,
        .thread = {.pthread = 152, .tid = 160, .frame = 56},
        .cframe = {.is_used = true, .frame = 8, .previous = 16},
        .frame =
            {.code = 32, .previous = 48, .is_entry = 68, .owner = 69, .skips_call_cache = true},
        .code = {.first_line = 72, .instructions = 184},
        .text = {.ascii = 48, .other = 72},
        .opcodes = {.call = "\xab\x16\x17\x18",
                    .call_without_cache = "\x8e",
                    .load_local = "\x7c\x89",
                    .load_name = "\x65",
                    .store_local = "\x7d\x8a\xa1\xa7",
                    .store_name = "\x5a",
                    .store_global = "\x61",
                    .store_attribute = "\x5f\x99\x9a\x9e\x9f",
                    .store_local_pair = "",
                    .extended_argument = "\x90\x22",
                    .call_cache_units = 4},
    },
    {
        .minor_version = 12,
        .main_interpreter = 48,
        .first_thread = 72,
        .thread = {.pthread = 136, .tid = 144, .frame = 56},
        .cframe = {.is_used = true, .frame = 0, .previous = 8},
        .frame = {.code = 0, .previous = 8, .owner = 70, .skips_call_cache = true},
        .code = {.first_line = 68, .instructions = 192},
        .text = {.ascii = 40, .other = 56},
        .opcodes = {.call = "\xab\x17\x18\x1c\x1d\x22\x27",
                    .call_without_cache = "\x8e",
                    .load_local = "\x7c\x7f\x89",
                    .load_name = "\x65",
                    .store_local = "\x7d\x8a\x9a\x9e",
                    .store_name = "\x5a",
                    .store_global = "\x61",
                    .store_attribute = "\x5f\x71\x94\x99",
                    .store_local_pair = "",
                    .extended_argument = "\x90",
                    .call_cache_units = 3},
    },
    {
        .minor_version = 13,
        .main_interpreter = 640,
        .first_thread = 7344,
        .thread = {.pthread = 152, .tid = 160, .frame = 72},
        .frame = {.code = 0, .previous = 8, .owner = 70},
        .code = {.first_line = 68, .instructions = 200},
        .text = {.ascii = 40, .other = 56},
        .opcodes = {.call = "\x35\xa2\xa3\xa4\xa5\xa6\xa7\xb0\xb1\xb2",
                    .call_without_cache = "\x36\x39",
                    .load_local = "\x54\x55\x57",
                    .load_name = "\x5c",
                    .store_local = "\x6d\x6e",
                    .store_name = "\x72",
                    .store_global = "\x71",
                    .store_attribute = "\x6c\xd1\xd2\xd3",
                    .store_local_pair = "\x6f\x70",
                    .extended_argument = "\x47",
                    .call_cache_units = 3},
    },
};

const struct tl_cpython_layout *tl_cpython_find_layout(uint64_t version, uint64_t code_bytes)
{
    /* Layouts still change between the pre-releases of a version. */
    if (version >> 24 != 3 || (version & FINAL_RELEASE) != FINAL_RELEASE)
        return NULL;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor_version == (uint8_t)(version >> 16) &&
            layouts[i].code.instructions == code_bytes)
            return &layouts[i];
    return NULL;
}

bool tl_is_cpython_file(const char *path)
{
    const char *name = strrchr(path, '/');
    return name && (strncmp(name, "/python", strlen("/python")) == 0 ||
                    strncmp(name, "/libpython", strlen("/libpython")) == 0);
}
