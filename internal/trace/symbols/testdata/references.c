/* Only the functions named dead have nothing that leads to them. */
#define APART __attribute__((noinline, noipa))

volatile int sink;

APART int dead(int x) { return x * 3; }
APART int dead_loop(int x) { while (sink) x++; return x; }
APART int live_called(int x) { return x * 5; }
APART static int live_jumped_to(int x) { return x * 7; }
APART int live_jumping(int x) { return live_jumped_to(x + 1); }
APART int live_in_table(int x) { return x * 9; }
APART int live_by_address(int x) { return x * 11; }
APART __attribute__((constructor)) void live_constructor(void) { sink = 0; }

int (*volatile table[])(int) = {live_in_table, 0};

int main(int argc, char **argv) {
    table[1] = live_by_address;
    return live_called(argc) + live_jumping(argc) + table[argc](argc);
}
