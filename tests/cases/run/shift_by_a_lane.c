/* The count comes from the register that it must be in, whose other lanes are to be cleared. */
typedef int ints __attribute__((vector_size(16)));

__attribute__((noipa)) static ints shift(ints x, ints counts) { return x << counts[0]; }

int main(void)
{
    return shift((ints){1, 2, 3, 4}, (ints){5, 6, 7, 8})[3] != 128;
}
