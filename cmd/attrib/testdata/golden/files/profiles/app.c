static int inner(void) { return 0; }
int main(void) {
    return inner();
}
