/* A comparison's totals, and the least change that counts. */
#include <threadlane/analyzer/diff.h>

const struct tl_change *tl_diff_total(const struct tl_diff *diff, enum tl_diff_total total)
{
    return &((const struct tl_diff_row *)diff->totals->rows->pdata[0])->changes[total];
}

double tl_diff_floor(const struct tl_diff *diff, enum tl_unit unit)
{
    static const double floors[] = {[TL_UNIT_COUNT] = 50,
                                    [TL_UNIT_BYTES] = 4096,
                                    [TL_UNIT_SHARE] = 0.05,
                                    [TL_UNIT_NUMBER] = 0.05};

    return unit == TL_UNIT_NS ? diff->floor_ns : floors[unit];
}
