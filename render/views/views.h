/* Every view, each defined in the file of its name. */
#pragma once

#include <threadlane/render/view.h>
