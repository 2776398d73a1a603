// -ftrivial-auto-var-init=pattern
int main(int count, char **arguments) {
    unsigned scalar;
    struct { char small; long large; } record;
    unsigned char array[count + 2];
    unsigned char *bytes = (unsigned char *)&record; // padding is zero, as in GCC
    return !(scalar == 0xfefefefe && bytes[0] == 0xfe && bytes[1] == 0 && array[2] == 0xfe);
}
