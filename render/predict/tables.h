/* A forecast as tables, for people and for programs. */
#pragma once

#include <threadlane/render/predict.h>

/* A record of everything: the JSON document. */
struct tl_table *tl_forecast_table(const struct tl_forecast *forecast);

struct tl_table *tl_suggestions_table(const struct tl_outlook *outlook);
struct tl_table *tl_scaling_table(const struct tl_outlook *outlook);
