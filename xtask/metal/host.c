// Runs one threadgroup of the kernel whose number is the argument. Threads take turns from barrier to barrier.
//
// Standard input has words: the group's size, the count of buffers, the numbers of a buffer and of another that holds
// its address, and for each index of Metal's the number of the buffer that is bound there. The buffers follow, and go
// to standard output afterwards.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16, INDICES = 256, ADDRESS_OFFSET = 120, STACK_BYTES = 1 << 23, PATIENCE_SECONDS = 5, GAVE_UP = 77, DIVIDED_BY_ZERO = 78 };

struct Thread { unsigned size[3], index; char **buffers; };
extern void (*const kernels[])(struct Thread);

static struct { unsigned size[3], count, addressed, holder, bound[INDICES]; } request;
static char *buffers[INDICES];
static ucontext_t scheduler, *threads;
static unsigned kernel, current, running;
unsigned host_texture_width = 4096;

static char *zeros(size_t bytes) {
    char *memory = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) abort();
    return memory;
}

void host_barrier(void) { swapcontext(&threads[current], &scheduler); }
void host_gives_up(void) { _exit(GAVE_UP); }

static void trapped(int number) { (void)number; _exit(DIVIDED_BY_ZERO); }

static void thread(void) {
    kernels[kernel]((struct Thread){{request.size[0], request.size[1], request.size[2]}, current, buffers});
    threads[current].uc_link = 0;
    running--;
}

int main(int count, char **arguments) {
    if (count != 2 || fread(&request, sizeof request, 1, stdin) != 1) abort();
    kernel = atoi(arguments[1]);
    // Each buffer is amid zeros, so that an access that is out of bounds reaches no other.
    size_t room = (size_t)1 << 39;
    char *memory = zeros(room * (request.count + 1)) + room / 2;
    for (unsigned i = 0; i < request.count; i++)
        if (fread(memory + i * room, BUFFER_BYTES, 1, stdin) != 1) abort();
    for (unsigned i = 0; i < INDICES; i++) buffers[i] = memory + request.bound[i] * room;
    if (request.addressed < request.count) *(char **)(memory + request.holder * room + ADDRESS_OFFSET) = memory + request.addressed * room;

#ifdef __SSE__
    // Metal may flush subnormal floats to zero, and lavapipe does.
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
    unsigned total = running = request.size[0] * request.size[1] * request.size[2];
    threads = (ucontext_t *)zeros(total * sizeof *threads);
    for (unsigned i = 0; i < total; i++) {
        getcontext(&threads[i]);
        threads[i].uc_stack = (stack_t){.ss_sp = zeros(STACK_BYTES), .ss_size = STACK_BYTES};
        threads[i].uc_link = &scheduler;
        makecontext(&threads[i], thread, 0);
    }
    signal(SIGFPE, trapped);
    alarm(PATIENCE_SECONDS);
    for (; running; current = (current + 1) % total)
        if (threads[current].uc_link) swapcontext(&scheduler, &threads[current]);
    for (unsigned i = 0; i < request.count; i++) fwrite(memory + i * room, BUFFER_BYTES, 1, stdout);
}
