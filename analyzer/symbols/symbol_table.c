#include "symbol_table.h"

#include <stdbool.h>

#include "finder.h"
#include "names.h"
#include "ranges.h"

struct tl_symbol_table {
    Elf *elf;
    Elf_Data *symbols;
    size_t names;                  /* the section that holds them */
    GArray *functions, *variables; /* a value is a rank above a symbol's index */
    GHashTable *variable_names;    /* by index */
};

static const char *read_symbol(const struct tl_symbol_table *table, uint32_t index,
                               GElf_Sym *symbol)
{
    const char *name = gelf_getsym(table->symbols, index, symbol)
                           ? elf_strptr(table->elf, table->names, symbol->st_name)
                           : NULL;

    return name && *name ? name : NULL;
}

/* Of several names for one address, the one that programs use: `write` before `__libc_write`. */
static uint64_t rank(const GElf_Sym *symbol, const char *name)
{
    bool mangled = g_str_has_prefix(name, "_Z");

    return (uint64_t)(GELF_ST_BIND(symbol->st_info) == STB_LOCAL) << 24 |
           MIN(mangled ? 0 : strspn(name, "_"), 0xff) << 16 | MIN(strcspn(name, "@"), 0xffff);
}

static void add_symbols(struct tl_symbol_table *table)
{
    GElf_Sym symbol;

    for (uint32_t i = 0; gelf_getsym(table->symbols, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = read_symbol(table, i, &symbol);

        if (name && symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
            (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT))
            tl_ranges_add(type == STT_OBJECT ? table->variables : table->functions, symbol.st_value,
                          symbol.st_value + MAX(symbol.st_size, 1), rank(&symbol, name) << 32 | i);
    }
    tl_ranges_sort(table->functions);
    tl_ranges_sort(table->variables);
}

struct tl_symbol_table *tl_symbol_table_create(Elf *binary, Elf *debug)
{
    struct tl_symbol_table *table = g_new0(struct tl_symbol_table, 1);
    Elf_Scn *section = tl_elf_section(debug, ".symtab");
    GElf_Shdr header;

    table->elf = section ? debug : binary;
    if (!section && !(section = tl_elf_section(binary, ".symtab")))
        section = tl_elf_section(binary, ".dynsym");
    table->functions = tl_ranges_create();
    table->variables = tl_ranges_create();
    table->variable_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (section && gelf_getshdr(section, &header)) {
        table->symbols = elf_getdata(section, NULL);
        table->names = header.sh_link;
        add_symbols(table);
    }
    return table;
}

void tl_symbol_table_destroy(struct tl_symbol_table *table)
{
    g_array_unref(table->functions);
    g_array_unref(table->variables);
    g_hash_table_unref(table->variable_names);
    g_free(table);
}

const char *tl_symbol_table_function(const struct tl_symbol_table *table, uint64_t address)
{
    const struct tl_range *range = tl_ranges_find(table->functions, address);
    GElf_Sym symbol;

    return range ? read_symbol(table, (uint32_t)range->value, &symbol) : NULL;
}

/* A file's local symbols follow a symbol that names the file. */
static const char *source_file_of(const struct tl_symbol_table *table, uint32_t index)
{
    GElf_Sym symbol;

    read_symbol(table, index, &symbol);
    while (GELF_ST_BIND(symbol.st_info) == STB_LOCAL && index-- > 0) {
        const char *name = read_symbol(table, index, &symbol);

        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            return name;
    }
    return NULL;
}

static char *name_variable(const struct tl_symbol_table *table, const struct tl_range *range)
{
    GElf_Sym symbol;
    const char *name = read_symbol(table, (uint32_t)range->value, &symbol);
    size_t stem = strcspn(name, ".@");
    bool shared = false;

    for (guint i = 0; i < table->variables->len && !shared; i++) {
        const struct tl_range *other = &g_array_index(table->variables, struct tl_range, i);
        const char *other_name = read_symbol(table, (uint32_t)other->value, &symbol);

        shared = other->start != range->start && strncmp(other_name, name, stem) == 0 &&
                 (other_name[stem] == '\0' || (other_name[stem] == '.' && name[0] != '_'));
    }

    g_autofree char *readable = tl_readable_name(name);
    const char *file = shared ? source_file_of(table, (uint32_t)range->value) : NULL;

    /* gcc numbers the statics of C functions, and all under LTO; only that tells them apart. */
    const char *distinct = shared && name[0] != '_' ? name : readable;

    return file ? g_strconcat(file, ":", distinct, NULL) : g_strdup(distinct);
}

char *tl_symbol_table_variable(struct tl_symbol_table *table, uint64_t address, uint64_t *start)
{
    const struct tl_range *range = tl_ranges_find(table->variables, address);

    if (!range)
        return NULL;

    void *key = GUINT_TO_POINTER((uint32_t)range->value);

    if (!g_hash_table_contains(table->variable_names, key))
        g_hash_table_insert(table->variable_names, key, name_variable(table, range));
    *start = range->start;
    return g_strdup(g_hash_table_lookup(table->variable_names, key));
}
