// The library exports its functions by itself, so callers need no mark on them.

#ifndef SPIRV_KIT_SHADERC_VISIBILITY_H
#define SPIRV_KIT_SHADERC_VISIBILITY_H

#define SHADERC_EXPORT

#endif
