/* A sum with a carry is also an address, which takes the sum apart. */
typedef unsigned long word;

__attribute__((noipa)) char fetch(word a, word b, word base, word *out) {
    word low = a + b, high = base + (low < a);
    out[0] = high, out[1] = low;
    return *(char *)high;
}

int main(void) {
    static char text[] = "xy";
    word out[2];
    if (fetch(-1, 5, (word)text, out) != 'y' || out[0] != (word)text + 1) return __LINE__;
    return fetch(1, 5, (word)text, out) == 'x' && out[1] == 6 ? 0 : __LINE__;
}
