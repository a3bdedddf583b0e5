// Another path to the same header.

#include "../shaderc/spvc.h"
