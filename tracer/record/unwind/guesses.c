#include "guesses.h"

#include "calls.h"

struct function {
    uint64_t start, end; /* both 0 for none */
};

static struct function find_function(struct tl_space *space, uint64_t address)
{
    const struct tl_code_region *region = tl_space_find_code(space, address);
    uint64_t start, end;

    if (!region || !region->image ||
        !tl_image_find_function(region->image, address - region->bias, &start, &end))
        return (struct function){0};
    return (struct function){start + region->bias, end + region->bias};
}

static uint64_t find_callee(struct tl_space *space, uint64_t return_address)
{
    uint64_t target;

    return tl_space_find_code(space, return_address) &&
                   tl_call_read_target(space->pid, return_address, &target)
               ? target
               : 0;
}

/* The register that holds the return address there, or -1 if that is on the stack. */
static int find_link_register(struct tl_space *space, uint64_t instruction)
{
    const struct tl_code_region *region = tl_space_find_code(space, instruction);
    const struct tl_step_rule *rule = tl_image_find_rule(region->image, instruction - region->bias);

    return rule->frame && (unsigned)rule->return_register < TL_REGISTER_PC &&
                   !(rule->saved >> rule->return_register & 1)
               ? rule->return_register
               : -1;
}

/* A function that makes no record was called by the one whose record comes first. */
static void guess_calls(struct tl_space *space, struct function caller, uint64_t callee, int link,
                        struct tl_registers guess, GArray *guesses)
{
    g_autoptr(GArray) returns = tl_call_list_returns(space->pid, caller.start, caller.end);

    for (unsigned i = 0; i < returns->len; i++) {
        if (find_callee(space, g_array_index(returns, uint64_t, i)) == callee) {
            tl_registers_set(&guess, link, g_array_index(returns, uint64_t, i));
            g_array_append_val(guesses, guess);
        }
    }
}

GArray *tl_guess_registers(struct tl_space *space, const struct tl_snapshot *snapshot,
                           const struct tl_registers *known, uint64_t instruction)
{
    GArray *guesses = g_array_new(false, false, sizeof(struct tl_registers));
    uint64_t start = find_function(space, instruction).start, address;
    int link = start ? find_link_register(space, instruction) : -1;

    for (uint64_t record = known->values[TL_REGISTER_SP];
         start && tl_snapshot_read(snapshot, record + sizeof record, &address);
         record += sizeof record) {
        uint64_t owner = find_callee(space, address);
        struct tl_registers guess = *known;

        tl_registers_set(&guess, TL_REGISTER_FP, record);
        if (link >= 0 && owner)
            guess_calls(space, find_function(space, owner), start, link, guess, guesses);
        else if (owner == start)
            g_array_append_val(guesses, guess);
    }
    return guesses;
}
