// Times two libraries with SPIRV-Cross's C interface in one process: crossbench JOB OURS THEIRS MODULE...
//
// Each job goes from words in memory to its result, in a new context. Only the modules on which both libraries succeed
// count. They take turns on batches, and each batch counts with its least CPU time of three passes.
// It prints the job, its count of modules, and each library's microseconds for a module.

#include <dlfcn.h>
#include <spirv_cross/spirv_cross_c.h>
#include <time.h>

#include "check.h"
#include "module_file.h"

#define FUNCTIONS(X)                                                                                              \
  X(context_create) X(context_destroy) X(context_parse_spirv) X(context_create_compiler)                          \
  X(compiler_create_compiler_options) X(compiler_options_set_uint) X(compiler_install_compiler_options)           \
  X(compiler_compile) X(compiler_get_active_interface_variables)                                                  \
  X(compiler_create_shader_resources_for_active_variables) X(resources_get_resource_list_for_type)                \
  X(compiler_get_decoration) X(compiler_get_type_handle) X(type_get_num_member_types) X(type_get_member_type)     \
  X(type_get_basetype) X(compiler_get_declared_struct_size) X(compiler_get_member_name)                           \
  X(compiler_get_member_decoration) X(compiler_has_member_decoration) X(compiler_get_specialization_constants)    \
  X(compiler_build_dummy_sampler_for_combined_images) X(compiler_build_combined_image_samplers)

#define DECLARE(name) __typeof__(spvc_##name)* name;
typedef struct {
  FUNCTIONS(DECLARE)
} Library;

static Library load(const char* path) {
  void* handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!handle) fprintf(stderr, "%s\n", dlerror());
  CHECK(handle);
  Library library;
#define LOAD(name) CHECK((*(void**)&library.name = dlsym(handle, "spvc_" #name)));
  FUNCTIONS(LOAD)
  return library;
}

typedef struct {
  const char* name;
  spvc_backend backend;
  // Pairs of an option and its value.
  unsigned options[3][2];
  int combines_samplers;
} Job;

#define OPTION(name, value) {SPVC_COMPILER_OPTION_##name, value}
static const Job JOBS[] = {
    {"reflection", SPVC_BACKEND_NONE, {{0}}, 0},
    {"vulkan-glsl", SPVC_BACKEND_GLSL, {OPTION(GLSL_VERSION, 460), OPTION(GLSL_ES, 0), OPTION(GLSL_VULKAN_SEMANTICS, 1)}, 0},
    {"glsl450", SPVC_BACKEND_GLSL, {OPTION(GLSL_VERSION, 450), OPTION(GLSL_ES, 0)}, 1},
    {"hlsl50", SPVC_BACKEND_HLSL,
     {OPTION(HLSL_SHADER_MODEL, 50), OPTION(HLSL_POINT_SIZE_COMPAT, 1), OPTION(HLSL_POINT_COORD_COMPAT, 1)}, 0},
    {"msl30", SPVC_BACKEND_MSL, {OPTION(MSL_VERSION, 30000)}, 0},
};

static void reflect_block(const Library* in, spvc_compiler compiler, spvc_type_id id) {
  spvc_type block = in->compiler_get_type_handle(compiler, id);
  unsigned count = in->type_get_num_member_types(block);
  size_t size = 0;
  for (unsigned member = 0; member < count; member++) {
    in->compiler_get_member_name(compiler, id, member);
    in->compiler_get_member_decoration(compiler, id, member, SpvDecorationOffset);
    in->type_get_basetype(in->compiler_get_type_handle(compiler, in->type_get_member_type(block, member)));
  }
  if (count && in->compiler_has_member_decoration(compiler, id, count - 1, SpvDecorationOffset)) {
    in->compiler_get_declared_struct_size(compiler, block, &size);
  }
}

// What an engine asks to build a pipeline's layout: the resources in use, their slots, and the members of their blocks.
static int reflect(const Library* in, spvc_compiler compiler) {
  spvc_set active = NULL;
  spvc_resources resources = NULL;
  const spvc_specialization_constant* constants = NULL;
  size_t count = 0;
  if (in->compiler_get_active_interface_variables(compiler, &active)) return 0;
  if (in->compiler_create_shader_resources_for_active_variables(compiler, &resources, active)) return 0;
  for (int kind = SPVC_RESOURCE_TYPE_UNIFORM_BUFFER; kind <= SPVC_RESOURCE_TYPE_ACCELERATION_STRUCTURE; kind++) {
    const spvc_reflected_resource* list = NULL;
    if (in->resources_get_resource_list_for_type(resources, (spvc_resource_type)kind, &list, &count)) return 0;
    for (size_t i = 0; i < count; i++) {
      in->compiler_get_decoration(compiler, list[i].id, SpvDecorationDescriptorSet);
      in->compiler_get_decoration(compiler, list[i].id, SpvDecorationBinding);
      in->compiler_get_decoration(compiler, list[i].id, SpvDecorationLocation);
      reflect_block(in, compiler, list[i].base_type_id);
    }
  }
  return !in->compiler_get_specialization_constants(compiler, &constants, &count);
}

static int translate(const Library* in, spvc_compiler compiler, const Job* job) {
  spvc_compiler_options options = NULL;
  spvc_variable_id dummy = 0;
  const char* text = NULL;
  CHECK(!in->compiler_create_compiler_options(compiler, &options));
  for (int i = 0; i < 3 && job->options[i][0]; i++) {
    CHECK(!in->compiler_options_set_uint(options, (spvc_compiler_option)job->options[i][0], job->options[i][1]));
  }
  CHECK(!in->compiler_install_compiler_options(compiler, options));
  if (job->combines_samplers && (in->compiler_build_dummy_sampler_for_combined_images(compiler, &dummy) ||
                                 in->compiler_build_combined_image_samplers(compiler))) {
    return 0;
  }
  return !in->compiler_compile(compiler, &text);
}

static int succeeds(const Library* in, const Job* job, Module module) {
  spvc_context context = NULL;
  spvc_parsed_ir parsed = NULL;
  spvc_compiler compiler = NULL;
  CHECK(!in->context_create(&context));
  int success = !in->context_parse_spirv(context, module.words, module.count, &parsed) &&
                !in->context_create_compiler(context, job->backend, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler) &&
                (job->backend == SPVC_BACKEND_NONE ? reflect(in, compiler) : translate(in, compiler, job));
  in->context_destroy(context);
  return success;
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

enum { BATCH = 100, PASSES = 3 };

static void measure(const Library libraries[2], const Job* job, const Module* modules, size_t count) {
  double totals[2] = {0, 0};
  for (size_t first = 0; first < count; first += BATCH) {
    double least[2] = {0, 0};
    for (int turn = 0; turn < 2 * PASSES; turn++) {
      int side = turn % 2;
      double start = microseconds();
      for (size_t i = first; i < count && i < first + BATCH; i++) succeeds(&libraries[side], job, modules[i]);
      double taken = microseconds() - start;
      if (turn < 2 || taken < least[side]) least[side] = taken;
    }
    totals[0] += least[0];
    totals[1] += least[1];
  }
  printf("%s %zu %f %f\n", job->name, count, totals[0] / (double)count, totals[1] / (double)count);
}

int main(int argument_count, char** arguments) {
  CHECK(argument_count > 4);
  const Library libraries[2] = {load(arguments[2]), load(arguments[3])};
  const Job* job = JOBS;
  while (strcmp(job->name, arguments[1])) CHECK(++job < JOBS + sizeof JOBS / sizeof *JOBS);

  Module* modules = calloc((size_t)argument_count, sizeof *modules);
  size_t count = 0;
  CHECK(modules);
  for (int i = 4; i < argument_count; i++) {
    modules[count] = read_module(arguments[i]);
    count += succeeds(&libraries[0], job, modules[count]) && succeeds(&libraries[1], job, modules[count]);
  }
  CHECK(count);
  measure(libraries, job, modules, count);
  return 0;
}
