/* Exact quantiles of many durations, in linear time. */
#pragma once

#include "analyzer/model/rows.h"

/* The nearest-rank quantile of rows of int64_t, which it reorders; TL_UNMEASURED with none. */
int64_t tl_quantile(struct tl_rows *list, double share);
