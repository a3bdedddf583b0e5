// Reads a module from a file. It needs check.h.

typedef struct {
  // To be freed.
  unsigned* words;
  size_t count;
} Module;

static Module read_module(const char* path) {
  FILE* file = fopen(path, "rb");
  CHECK(file && fseek(file, 0, SEEK_END) == 0);
  Module module = {NULL, (size_t)ftell(file) / sizeof(unsigned)};
  module.words = malloc(module.count * sizeof(unsigned) + 1);
  rewind(file);
  CHECK(module.words && fread(module.words, sizeof(unsigned), module.count, file) == module.count);
  fclose(file);
  return module;
}
